"""Which set is in force, and whether the destination still holds it whole."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass, field

from recsys_dagster.delivery.destination import DamagedError, Destination
from recsys_dagster.delivery.manifest import Manifest
from recsys_dagster.digests import digest
from recsys_dagster.errors import UserError
from recsys_dagster.project import Project
from recsys_dagster.store import Store
from recsys_dagster.store.files import atomically
from recsys_dagster.store.serving_log import Entry, publications


@dataclass
class InForce:
    manifest: Manifest | None = None
    """The set that is in force, or should be, as far as can be known."""
    named: str | None = None
    """The set that `latest` names."""
    faults: list[str] = field(default_factory=list)
    """Each file that a consumer needs and cannot trust. Publishing again repairs them all."""


def find_in_force(project: Project, store: Store, destination: Destination, afresh: bool = False) -> InForce:
    """Read the destination, and fill its gaps from the records. `afresh` accepts an emptied folder."""
    # The records are read first, so that a publication meanwhile cannot make `latest` look old.
    entries = [entry for entry in publications(store) if entry.get("destination") in (None, destination.key)]
    recorded, found = [entry["publication"] for entry in entries], InForce()
    try:
        found.named = destination.named()
    except DamagedError as error:
        found.faults.append(str(error))
    if not found.named and not found.faults:
        if not any(destination.is_finished(name) for name in destination.sets()):
            if entries and destination.is_folder and not destination.sets() and not afresh:
                raise UserError(
                    f"{destination.name} is missing or empty, though {store.records} shows that lists were "
                    "published. Is it mounted? If it is new, or was emptied on purpose, use "
                    "`recsys publish --take-over`."
                )
            if not (entries and entries[-1].get("destination")):
                return found
        found.faults.append(f"{destination.name}/latest is missing.")
    if found.named and found.named not in recorded and not destination.listing(found.named):
        found.faults.append(f"{destination.name}/latest names {found.named}, which does not exist.")
    elif found.named in recorded[:-1]:
        found.faults.append(f"{destination.name}/latest names {found.named}, which {recorded[-1]} replaced.")

    name = recorded[-1] if found.faults and recorded else found.named
    if name:
        try:
            found.manifest = destination.whole_manifest(name)
            found.faults += damaged_files(store, destination, found.manifest)
        except DamagedError as error:
            found.faults.append(str(error))
            found.manifest = _from_records(project, entries, name)
    found.manifest = found.manifest or _newest_whole(destination)
    return found


def damaged_files(store: Store, destination: Destination, manifest: Manifest) -> list[str]:
    """Name the set's files that are missing or altered. A bucket's are read only if its listing changed."""
    listing, memo = destination.listing(manifest.publication), store.home / "verified"
    version = digest([manifest.model_dump(), listing]).encode()
    if destination.is_bucket and memo.exists() and memo.read_bytes() == version:
        return []
    faults = []
    for shard in manifest.files:
        shown = f"{destination.name}/sets/{manifest.publication}/{shard.path}"
        if shard.path not in listing:
            faults.append(f"{shown} is missing.")
            continue
        with destination.reading(manifest.publication, shard.path) as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != shard.sha256:
                faults.append(f"{shown} is damaged: its checksum is not the manifest's.")
    if destination.is_bucket and not faults and store.home.exists():
        with atomically(memo) as temporary:
            temporary.write_bytes(version)
    return faults


def _from_records(project: Project, entries: list[Entry], publication: str) -> Manifest | None:
    """Return what the records know of a set: enough to replace it, not to read it."""
    for entry in entries:
        if entry["publication"] == publication:
            return Manifest(
                **entry,
                project=project.name,
                replay=entry["served_from"] != entry["published_at"],
                newest_cutoff=max(one["cutoff"] for one in entries),
                fingerprint="",
                format="",
            )
    return None


def _newest_whole(destination: Destination) -> Manifest | None:
    for name in reversed(destination.sets()):
        with suppress(DamagedError):
            return destination.whole_manifest(name)
    return None
