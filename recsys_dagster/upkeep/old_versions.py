"""A bucket with versioning keeps every file that was replaced or removed. Delete those that hold lists.

s3fs's `rm_file` drops a version's ID, and its listings leave out what was removed, so this calls S3's
own operations through `call_s3`.
"""

from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

from recsys_dagster.delivery.destination import SET_NAME, Destination
from recsys_dagster.upkeep.receipt import Receipt

UNVERSIONED = {"file", "memory", "sftp", "ftp", "smb"}


def remove_old_versions(
    destination: Destination, receipt: Receipt, spared_sets: Collection[str], versions_deleted: bool
) -> set[str]:
    """Return the names of the sets whose old versions were found and deleted."""
    files, place = destination.files, f"{destination.name.rstrip('/')}/sets"
    protocols = {files.protocol} if isinstance(files.protocol, str) else set(files.protocol)
    if protocols & UNVERSIONED:
        return set()
    why = "can be checked only in S3"
    if "s3" in protocols:
        bucket, prefix, _ = files.split_path(f"{destination.root}/sets/")
        try:
            versions = list(_old_versions(files, bucket, prefix))
        except OSError as error:
            if _was_never_versioned(files, bucket, prefix):
                return set()
            why = f"cannot be listed ({error}), which takes s3:ListBucketVersions"
        else:
            in_sets = (
                (version["Key"].removeprefix(prefix).partition("/")[0], version) for version in versions
            )
            ours = [
                (name, one) for name, one in in_sets if SET_NAME.fullmatch(name) and name not in spared_sets
            ]
            return _delete(files, bucket, ours, place, receipt)
    if versions_deleted:
        receipt.add("note", place, "You said that no old versions of its files are kept.")
    else:
        advice = "Delete any that are kept, and say so with --versions-deleted."
        receipt.add("left", place, f"Old versions of its files {why}. {advice}")
    return set()


def _old_versions(files: Any, bucket: str, prefix: str) -> Iterator[dict[str, Any]]:
    """Manifests hold no ID. Of the rest, none is opened: there may be years of them, all out of use."""
    after: dict[str, str] = {}
    while True:
        page = files.call_s3("list_object_versions", Bucket=bucket, Prefix=prefix, **after)
        for version in page.get("Versions", []):
            if not version["IsLatest"] and "manifest.json" not in version["Key"].removeprefix(prefix):
                yield version
        if not page.get("IsTruncated"):
            return
        after = {
            name: page[f"Next{name}"] for name in ("KeyMarker", "VersionIdMarker") if f"Next{name}" in page
        }


def _was_never_versioned(files: Any, bucket: str, prefix: str) -> bool:
    """A policy for one prefix may forbid the question. Then the files tell, by having no version ID."""
    with suppress(OSError):
        return "Status" not in files.call_s3("get_bucket_versioning", Bucket=bucket)  # nor "Suspended"
    with suppress(OSError):
        keys = [files.split_path(path)[1] for path in files.find(f"{bucket}/{prefix}")]
        heads = [files.call_s3("head_object", Bucket=bucket, Key=key) for key in keys]
        return bool(heads) and not any("VersionId" in head for head in heads)
    return False


def _delete(
    files: Any, bucket: str, versions: list[tuple[str, dict[str, Any]]], place: str, receipt: Receipt
) -> set[str]:
    deleted = set()
    for name, version in versions:
        key, version_id = version["Key"], version["VersionId"]
        try:
            if not receipt.dry_run:
                files.call_s3("delete_object", Bucket=bucket, Key=key, VersionId=version_id)
            deleted.add(name)
        except OSError as error:
            receipt.add(
                "left",
                f"s3://{bucket}/{key}",
                f"Its old version {version_id} cannot be deleted ({error}). "
                "That takes s3:DeleteObjectVersion, and no object lock.",
            )
    for name in sorted(deleted):
        receipt.add("removed", f"{place}/{name}", "old versions of its files")
    return deleted
