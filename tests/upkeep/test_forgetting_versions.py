"""Forgetting in buckets, which may keep old versions of files."""

import shutil

import fsspec
import pytest
from fsspec.implementations.memory import MemoryFileSystem
from moto.server import ThreadedMotoServer
from s3fs import S3FileSystem

from tests.live_service import PERSON, command, consume, reconfigured

LIST, ASK, DELETE = "list_object_versions", "get_bucket_versioning", "delete_object"


@pytest.fixture
def files(live, monkeypatch):
    """A bucket on a loopback server. The project publishes there, and keeps only its records."""
    monkeypatch.delenv("AWS_PROFILE", raising=False)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"):
        monkeypatch.setenv(name, str(live.project.folder / "none"))
    server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    options = {"endpoint_url": "http://{}:{}".format(*server.get_host_and_port()), "key": "x", "secret": "x"}
    for folder in ("derived", "reports", "dagster"):
        shutil.rmtree(live.store.home / folder)
    reconfigured(live, publish={"path": "s3://kept/home", "storage_options": options})
    files = fsspec.filesystem("s3", **options)
    files.mkdir("kept")
    yield files
    files.rm("kept", recursive=True)  # the server's buckets outlive it
    server.stop()


def upload(live, files, root="kept/home"):
    out = live.project.folder / "out"
    for file in filter(lambda file: file.is_file(), out.rglob("*")):
        files.pipe_file(f"{root}/{file.relative_to(out)}", file.read_bytes())


def forget(live, *options):
    return command(live, "forget", "--user", PERSON, *options)


def forbid(patch, *operations):
    """Refuse as a policy would, and list versions two at a time."""
    call = S3FileSystem.call_s3

    def limited(files, operation, **arguments):
        if operation in operations:
            raise PermissionError("Access Denied")
        return call(files, operation, **arguments, **({"MaxKeys": 2} if operation == LIST else {}))

    patch.setattr(S3FileSystem, "call_s3", limited)


def old_versions(files):
    versions = files.call_s3(LIST, Bucket="kept")["Versions"]
    return {one["Key"] for one in versions if not one["IsLatest"] and "manifest.json" not in one["Key"]}


def test_old_versions_are_deleted_or_named(live, files, monkeypatch):
    files.make_bucket_versioned("kept")
    upload(live, files)
    files.rm(min(files.ls("kept/home/sets")), recursive=True)  # a set that was removed earlier
    for text in (b"old", b"new"):
        files.pipe_file("kept/home/sets/not-a-set/file", text)
    before = old_versions(files)
    assert forget(live, "--dry-run").exit_code == 0
    assert old_versions(files) == before

    for operations, told in [
        ((LIST,), "ListBucketVersions"),
        ((LIST, ASK), "ListBucket"),
        ((DELETE,), "lists-0"),
    ]:
        with monkeypatch.context() as patch:
            forbid(patch, *operations)
            result = forget(live)
        assert (result.exit_code, told in result.stderr) == (1, True)

    with monkeypatch.context() as patch:
        forbid(patch)
        assert forget(live).exit_code == 0
    assert old_versions(files) == {"home/sets/not-a-set/file"}
    assert (
        len({row.get("user_id") for row in consume("s3://kept/home", **files.storage_options)[1]} - {None})
        == 79
    )
    assert forget(live).exit_code == 0


@pytest.mark.parametrize("operations", [(LIST,), (LIST, ASK)])
def test_a_bucket_without_versions_needs_no_further_rights(live, files, monkeypatch, operations):
    upload(live, files)
    forbid(monkeypatch, *operations)
    assert forget(live).exit_code == 0


def test_versions_that_cannot_be_checked_must_be_vouched_for(live, monkeypatch):
    shutil.rmtree(live.store.derived)
    monkeypatch.setattr(MemoryFileSystem, "store", {})
    monkeypatch.setattr(MemoryFileSystem, "protocol", "unknown")
    upload(live, fsspec.filesystem("memory"), "/home")
    reconfigured(live, publish={"path": "memory://home"})
    result = forget(live)
    assert (result.exit_code, "--versions-deleted" in result.stderr) == (1, True)
    assert forget(live, "--versions-deleted").exit_code == 0
