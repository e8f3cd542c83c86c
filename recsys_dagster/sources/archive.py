"""The versions of a source that can lose its past. They are appended, and never replaced."""

import time
from dataclasses import asdict, dataclass, replace
from datetime import date, timedelta
from glob import escape
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from recsys_dagster.digests import digest
from recsys_dagster.errors import UserError
from recsys_dagster.project.sources import GRADING
from recsys_dagster.sources.arrival import Arrival
from recsys_dagster.sources.results import SourceRead
from recsys_dagster.store import (
    Connection,
    Store,
    fetch_value,
    literal,
)
from recsys_dagster.store.files import atomically
from recsys_dagster.store.records import append_record, record_files
from recsys_dagster.store.serving_log import last_delivered_cutoff

LEDGER = "versions"
READING_ONLY = {"path", "encoding", "max_bad_share", "max_shrink", "offer_order", *GRADING}
# Stored digests hold these keys even when they are unset. Any other key counts only once it is set.
ALWAYS_DIGESTED = {
    *(
        "time_format",
        "user",
        "item",
        "time",
        "last_time",
        "device",
        "key",
        "title",
        "card",
        "snapshot",
        "genre",
    ),
    *("people", "released", "duration", "vectors", "available_from", "available_until", "exclude_if"),
    *("min_age", "offer", "series", "age", "offers", "profile", "generate"),
}


@dataclass(frozen=True)
class Version:
    """A line of the ledger. Rows count as archived only once their line is written."""

    source: str
    number: int
    dated: date
    size: int
    """How many keys the source had."""
    changed: int
    settings: str
    """A hash of the mapping that it was read with."""
    file: str
    withdrawn: bool = False
    selection: str = ""
    """A hash of the settings that decide which rows a log has."""
    rolls: bool = False
    """Whether a log's files had dropped their oldest days."""


def versions(store: Store, source: str) -> list[Version]:
    """Return a source's versions, oldest first. A later line about a version replaces the earlier."""
    files = record_files(store, f"{LEDGER}_{source}")
    lines = (Version(**row) for file in files for row in pq.ParquetFile(file).read().to_pylist())
    return sorted({line.number: line for line in lines}.values(), key=lambda version: version.number)


def _write_line(store: Store, version: Version) -> None:
    append_record(store, f"{LEDGER}_{version.source}", pa.Table.from_pylist([asdict(version)]))


def withdraw(store: Store, source: str, number: int) -> Version:
    """Stop using a version. Its rows stay in the records."""
    with store.lock("sources"):
        found = {version.number: version for version in versions(store, source)}.get(number)
        if not found or found.withdrawn:
            state = "is already withdrawn" if found else "does not exist"
            raise UserError(f"Version {number} of {source} {state}. `recsys withdraw` lists the versions.")
        _write_line(store, replace(found, withdrawn=True))
    return found


class Archive:
    """A source's archive as it will be once this read is accepted. Until `commit` it writes to `scratch`."""

    def __init__(self, store: Store, arrival: Arrival, scratch: Path, last_read: SourceRead | None) -> None:
        self.store, self.arrival, self.scratch = store, arrival, scratch
        self.mapping = mapping = arrival.mapping
        self.last_read = last_read
        """What the store's table says of itself. It is gone once `derived/` is deleted."""
        self.folder = store.records / f"archive_{mapping.asset}"
        self.versions = versions(store, mapping.asset) if mapping.is_archived or mapping.time else []
        self.pending: Version | None = None

    @property
    def in_force(self) -> list[Version]:
        return [version for version in self.versions if not version.withdrawn]

    def define_rows(self, db: Connection, wanted: list[Version], like: str) -> None:
        """Define `archived`: some versions' rows, with `version` and the columns of the query `like`."""
        files = [(self.scratch if one is self.pending else self.folder) / one.file for one in wanted]
        for file in files:
            if not file.exists():
                raise UserError(f"The archived version {file} is missing. Restore it from a backup.")
        listed = ", ".join(literal(escape(str(file))) for file in files)
        scan = f"read_parquet([{listed}], union_by_name = true, hive_partitioning = false)"
        rows = f"union all by name from {scan}" if files else ""
        mine = "not is_forgotten(user_id)" if self.mapping.roles[0].name == "user_id" else "true"
        db.execute(f"""
            create or replace temp view archived as
            from ((select *, 0 as version from ({like}) limit 0) {rows}) where {mine}""")

    @property
    def settings(self) -> str:
        section = self.mapping.section
        keys = section.model_dump(include=ALWAYS_DIGESTED) | self._keys_set()
        return digest([self.arrival.project.timezone, keys])

    @property
    def selection(self) -> str:
        details = {role.key for role in self.mapping.roles if role.need == "optional"}
        details -= {role.key for role in self.mapping.roles if role.need == "required"}
        keys = {key: value for key, value in self._keys_set().items() if key not in details}
        return digest([self.arrival.project.timezone, keys])

    @property
    def selects_other_rows(self) -> bool:
        """Whether the project file was edited since the last version, so that a log's rows may differ."""
        if not self.in_force:
            return False
        last = self.in_force[-1]
        return last.selection != self.selection if last.selection else last.settings != self.settings

    def _keys_set(self) -> dict[str, object]:
        return self.mapping.section.model_dump(exclude=READING_ONLY, exclude_defaults=True)

    def add(
        self,
        db: Connection,
        result: SourceRead,
        changed_rows: str,
        size: int,
        complete_through: date,
        rolls: bool = False,
    ) -> None:
        """Draft a version of the rows that a query gives, unless nothing has changed."""
        number, name = len(self.versions) + 1, f"{time.time_ns()}.parquet"
        changed = fetch_value(
            db,
            f"""
            copy (select *, {number} as version from (\n{changed_rows}\n))
            to {literal(self.scratch / name)} (compression zstd)""",
        )
        last = self.versions[-1] if self.versions else None
        is_log_edited = self.mapping.time and self.selects_other_rows
        if changed or not last or last.withdrawn or last.rolls != rolls or is_log_edited:
            earliest = [version.dated for version in self.in_force]
            if delivered := last_delivered_cutoff(self.store):
                earliest.append(delivered + timedelta(days=1))
            dated = max([complete_through, *earliest])
            self.pending = Version(
                self.mapping.asset, number, dated, size, changed, self.settings, name,
                selection=self.selection, rolls=rolls,
            )  # fmt: skip
            self.versions.append(self.pending)
        result.figures["archived_versions"] = len(self.in_force)
        is_edited = any(version.settings != self.settings for version in self.in_force)
        if self.pending and is_edited and (self.mapping.is_archived or (rolls and is_log_edited)):
            result.notes.append(
                f"{self.mapping.heading} was edited since earlier versions were archived, and they stay as "
                "they were read. If they were read wrongly, see `recsys withdraw`."
            )

    def commit(self) -> None:
        if self.pending:
            self.folder.mkdir(parents=True, exist_ok=True)
            with atomically(self.folder / self.pending.file) as temporary:
                (self.scratch / self.pending.file).replace(temporary)
            _write_line(self.store, self.pending)
