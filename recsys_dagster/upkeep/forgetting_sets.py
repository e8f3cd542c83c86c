"""Remove people from the published sets, and account for every set that is on record."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from fsspec.core import split_protocol

from recsys_dagster.delivery.destination import KEPT_SETS, DamagedError, Destination
from recsys_dagster.delivery.manifest import Manifest, Shard
from recsys_dagster.delivery.shards import upload_shard
from recsys_dagster.errors import UserError
from recsys_dagster.project import Project
from recsys_dagster.project.publish import Publish
from recsys_dagster.store import Store, connect, literal
from recsys_dagster.store.activity import scratch_folder
from recsys_dagster.store.records import append_record, record_files
from recsys_dagster.upkeep.erase import holds_people
from recsys_dagster.upkeep.old_versions import remove_old_versions
from recsys_dagster.upkeep.receipt import Receipt

DELETED = "deleted_sets"
"""The record of sets that are known to be gone, so that they are not looked for again."""
REPUBLISH = "(if the set was in force, run `recsys publish`)"


def forget_in_sets(
    project: Project,
    store: Store,
    receipt: Receipt,
    also: Sequence[str],
    sets_deleted: bool,
    versions_deleted: bool,
) -> None:
    """Clean the project's destination, and the earlier ones in `also`."""
    entries = _rows_of(store, "publications", receipt)
    # A set's serving log is named after it, so it stands in for a damaged entry.
    on_record = _names(entries) | {file.stem for file in record_files(store, "serving_log")}
    seen: set[str] = set()
    searched = []
    projects = [*([project] if project.publish else []), *(_publishing_to(project, path) for path in also)]
    for publishing in projects:
        with receipt.attempt("The published sets", "Check the path."):
            destination = Destination(publishing)
            here = Cleaning(project, store, destination, receipt, on_record).clean(versions_deleted)
            if not here and publishing is not project:
                receipt.add("left", destination.name, "It holds no set of this project. Check --also.")
            seen |= here
            searched.append(destination.name)
    if len(searched) < len(projects):
        return  # that failure is entered, and what is missing may lie there

    # Publishing removes all but the newest sets, and makes room before it adds one. A destination
    # that was given up keeps its last ones for ever.
    last_at = {entry["destination"]: entry["publication"] for entry in entries if entry.get("destination")}
    expected = {*sorted(on_record | seen)[1 - KEPT_SETS :], *last_at.values()}
    missing = sorted(expected - seen - _names(_rows_of(store, DELETED, receipt)))
    if missing and sets_deleted:
        _record_deleted(store, receipt, missing)
        receipt.add("note", ", ".join(missing), "You said that these sets are deleted.")
    elif missing:
        where = f"are not in {' or '.join(searched)}" if searched else f"{project.file} has no [publish] path"
        receipt.add(
            "left",
            ", ".join(missing),
            f"These sets were published, but {where}. Mount their folder, or name it with --also PATH. "
            "If they no longer exist, say so with --sets-deleted.",
        )


@dataclass
class Cleaning:
    """One pass over one destination."""

    project: Project
    store: Store
    destination: Destination
    receipt: Receipt
    on_record: set[str]

    def clean(self, versions_deleted: bool) -> set[str]:
        """Return the names of this project's sets that lie here, or lay here once."""
        names, foreign = self.destination.sets(), set()
        self._notice_another_store()
        for name in reversed(names):  # the set in force is most often the newest
            with self.receipt.attempt(self._place(name), "Delete the set."):
                manifest = self._manifest(name)
                if manifest is None:
                    self._remove_set(name)
                elif manifest.project == self.project.name or name in self.on_record:
                    self._clean_set(manifest)
                else:
                    foreign.add(name)  # there, the same ID is another person
                    self.receipt.add(
                        "note", self._place(name), "It is another project's, and was not searched."
                    )
        emptied = remove_old_versions(self.destination, self.receipt, foreign, versions_deleted)
        _record_deleted(self.store, self.receipt, sorted(emptied - set(names)))
        return (set(names) | emptied) - foreign

    def _notice_another_store(self) -> None:
        try:
            latest = self.destination.latest()
        except UserError:
            return  # `latest` holds no ID, and each set tells of its own faults
        if latest and latest.project == self.project.name and latest.publication not in self.on_record:
            self.receipt.add(
                "left",
                self._place(latest.publication),
                f"It was published from another store than {self.store.home}. Check RECSYS_HOME.",
            )

    def _manifest(self, name: str) -> Manifest | None:
        """Return None if it is absent or damaged, but raise if the destination does not answer."""
        try:
            return self.destination.manifest(name)
        except DamagedError:
            return None

    def _remove_set(self, name: str) -> None:
        _record_deleted(self.store, self.receipt, [name])
        if not self.receipt.dry_run:
            self.destination.remove(name)
        self.receipt.add("removed", self._place(name), f"a set with no readable manifest {REPUBLISH}")

    def _clean_set(self, manifest: Manifest) -> None:
        present = set(self.destination.listing(manifest.publication))
        before = [*manifest.shards, *manifest.shelves]
        for shards, columns in (
            (manifest.shards, manifest.columns),
            (manifest.shelves, manifest.shelf_columns),
        ):
            for number, shard in enumerate(shards):
                if shard.path in present:
                    with self.receipt.attempt(self._place(manifest.publication, shard.path), "Delete it."):
                        self._clean_shard(manifest, shards, number, columns)
        # The manifest names neither a shard that was replaced, nor one that a killed attempt left.
        unnamed = present - {"manifest.json", *(shard.path for shard in manifest.files)}
        if unnamed and not self.receipt.dry_run:
            self.destination.write_manifest(manifest)
        for name in sorted(unnamed):
            was_listed = any(shard.path == name for shard in before)
            what = "their lists" if was_listed else "a file that the manifest does not name"
            self.receipt.add("removed", self._place(manifest.publication, name), what)

    def _clean_shard(
        self, manifest: Manifest, shards: list[Shard], number: int, columns: dict[str, str]
    ) -> None:
        """Upload the shard without them, and name the new one in `shards`, a part of `manifest`."""
        shard, theirs = shards[number], self.receipt.people.condition
        with scratch_folder() as folder, connect(self.project) as db:
            file = folder / "shard"
            if not self._download(manifest, shard, file):
                return
            rows = f"from {_reader(manifest, columns, file)}"
            if not holds_people(db, rows, self.receipt):
                return
            if self.receipt.dry_run:
                self.receipt.add("removed", self._place(manifest.publication, shard.path), "their lists")
                return
            [(users,)] = db.execute(f"select count(distinct user_id) {rows} where {theirs}").fetchall()
            others = f"{rows} where ({theirs}) is not true"
            rest = upload_shard(db, self.destination, manifest, shard.path.rpartition("-")[0], others)
        shards[number] = rest
        if shards is manifest.shards:
            manifest.users, manifest.rows = manifest.users - users, manifest.rows - shard.rows + rest.rows

    def _download(self, manifest: Manifest, shard: Shard, file: Path) -> bool:
        """Return whether it is whole. If not, delete it: a new checksum would hide the damage."""
        path = f"{self.destination.root}/sets/{manifest.publication}/{shard.path}"
        with self.destination.explained():
            self.destination.files.get_file(path, str(file))
            with file.open("rb") as content:
                if hashlib.file_digest(content, "sha256").hexdigest() == shard.sha256:
                    return True
            if not self.receipt.dry_run:
                self.destination.files.rm_file(path)
        place = self._place(manifest.publication, shard.path)
        self.receipt.add("removed", place, f"a damaged shard {REPUBLISH}")
        return False

    def _place(self, *names: str) -> str:
        return "/".join([self.destination.name.rstrip("/"), "sets", *names])


def _publishing_to(project: Project, path: str) -> Project:
    """Options such as an endpoint hold for another path of the same kind."""
    now = project.publish
    options = now.storage_options if now and split_protocol(now.path)[0] == split_protocol(path)[0] else {}
    path = path if "://" in path else str(Path(path).expanduser().resolve())
    return project.model_copy(update={"publish": Publish(path=path, storage_options=options)})


def _rows_of(store: Store, kind: str, receipt: Receipt) -> list[dict[str, Any]]:
    """Return the readable rows of a record of sets, oldest set first."""
    by_set: dict[str, dict[str, Any]] = {}
    for file in record_files(store, kind):
        with receipt.attempt(file):
            by_set |= {row["publication"]: row for row in pq.ParquetFile(file).read().to_pylist()}
    return [by_set[name] for name in sorted(by_set)]


def _names(rows: list[dict[str, Any]]) -> set[str]:
    return {row["publication"] for row in rows}


def _record_deleted(store: Store, receipt: Receipt, names: list[str]) -> None:
    if names and not receipt.dry_run:
        with receipt.attempt(store.records / DELETED):
            append_record(store, DELETED, pa.table({"publication": names}))


def _reader(manifest: Manifest, columns: dict[str, str], file: Path) -> str:
    if manifest.format == "parquet":
        return f"read_parquet({literal(file)}, hive_partitioning = false)"
    # Types are given, since a guess would turn an ID that looks like a date into one.
    typed = ", ".join(f"{literal(name)}: {literal(kind)}" for name, kind in columns.items())
    return f"read_json({literal(file)}, format = 'newline_delimited', columns = {{{typed}}})"
