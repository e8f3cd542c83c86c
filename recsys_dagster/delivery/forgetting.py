"""Remove a person from the store and from what was published from it."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from recsys_dagster.content.encoder import forget_texts
from recsys_dagster.delivery.destination import Destination
from recsys_dagster.delivery.manifest import Manifest
from recsys_dagster.delivery.shards import upload_shard
from recsys_dagster.llm.replies import seal_journals
from recsys_dagster.project import Project
from recsys_dagster.report.people import remove_from_pages
from recsys_dagster.store import Connection, Store, connect, literal
from recsys_dagster.store.activity import alone, scratch_folder
from recsys_dagster.store.erase import erase_user
from recsys_dagster.store.forgotten import mark_forgotten
from recsys_dagster.store.table import attach


@dataclass
class Forgotten:
    """How many of each held the person."""

    files: int = 0
    sets: int = 0


def forget(project: Project, store: Store, user_id: str) -> Forgotten:
    """Remove a person from all that was written. If this is cut short, running it again finishes it."""
    with alone(store), store.lock("sources"), store.lock("publication"):
        mark_forgotten(store, user_id)  # first, so that no later run can bring them back
        shutil.rmtree(store.home / "drafts", ignore_errors=True)  # a killed read of the sources
        seal_journals(store)
        forget_texts(store, _profiles(project, store, user_id))
        forgotten = Forgotten(erase_user(project, store, user_id))
        remove_from_pages(store, user_id)
        if project.publish:
            forgotten.sets = _forget_in_sets(project, user_id)
    return forgotten


def _profiles(project: Project, store: Store, user_id: str) -> list[str]:
    """Return every version of the person's profile as it was embedded, since the cache goes by text."""
    if not store.path("users").exists():
        return []
    with connect(project) as db:
        attach(db, store, "users")
        theirs = "select distinct trim(profile) from users where user_id = ? and profile is not null"
        return [text for (text,) in db.execute(theirs, [user_id]).fetchall()]


def _forget_in_sets(project: Project, user_id: str) -> int:
    destination, found = Destination(project), 0
    with connect(project) as db:
        for name in destination.sets():
            if manifest := destination.manifest(name):
                found += remove_user(db, destination, manifest, user_id)
            else:
                destination.remove(name)  # unfinished, so nobody reads it
    return found


def remove_user(db: Connection, destination: Destination, manifest: Manifest, user_id: str) -> bool:
    """Replace the shard that holds a user's list. Return whether one did."""
    found = False
    for number, shard in enumerate(manifest.shards):
        with scratch_folder() as folder:
            file = folder / shard.path
            destination.download(manifest.publication, file)
            source = _reader(manifest, file)
            theirs = f"user_id = {literal(user_id)}"
            [(rows,)] = db.execute(f"select count(*) from {source} where {theirs}").fetchall()
            if rows:
                others = f"from {source} where not {theirs}"
                manifest.shards[number] = upload_shard(
                    db, destination, manifest, f"lists-{number:05}", others
                )
                manifest.rows, manifest.users, found = manifest.rows - rows, manifest.users - 1, True
    destination.write_manifest(manifest)  # also removes an old shard that a killed attempt left
    return found


def _reader(manifest: Manifest, file: Path) -> str:
    if manifest.format == "parquet":
        return f"read_parquet({literal(file)}, hive_partitioning = false)"
    # Types are given, since a guess would turn an ID that looks like a date into one.
    columns = ", ".join(f"{literal(name)}: {literal(kind)}" for name, kind in manifest.columns.items())
    return f"read_json({literal(file)}, format = 'newline_delimited', columns = {{{columns}}})"
