"""The record of what was published: which list, for whom, when, by which model, with its features.

A set's rows are written before `latest` points at it, and the set is entered in `records/publications`
just after. Each publication first settles the one before it, so only the newest rows can be in doubt:
all older ones were served, and an entry that is lost can be rebuilt from them.
"""

from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime
from glob import escape
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from recsys_dagster.errors import UserError
from recsys_dagster.packaged import query
from recsys_dagster.store import Connection, Store, literal
from recsys_dagster.store.files import move
from recsys_dagster.store.records import append_record, open_record, record_files

Entry = dict[str, Any]
IN_EVERY_ROW = ("publication", "cutoff", "published_at", "served_from", "model_id")
ENTERED = (*IN_EVERY_ROW, "valid_until", "users", "rows", "owner", "builds")
PAGE_LOGS = {"neighbour_log": "listed_neighbours", "shelf_log": "shelved_rows"}
"""What else is kept of a set, if it has that part, and the table that it is written from."""


def publications(store: Store) -> list[Entry]:
    """Return each set that `latest` has pointed at, oldest first, even if its entry is damaged or lost."""
    entries, damaged = _read_entries(store)
    served, _ = _unentered(store, entries, damaged)
    rebuilt = filter(None, map(_entry_from_rows, served))
    return sorted([*entries.values(), *rebuilt], key=lambda entry: entry["publication"])


def last_delivered_cutoff(store: Store) -> date | None:
    """Return the newest cutoff that was ever published, even if it was rolled back since."""
    return max((entry["cutoff"] for entry in publications(store)), default=None)


def define_serving_log(db: Connection, store: Store, before: datetime | None = None) -> None:
    """Define the temp view `serving_log`, of all publications or those served from before an instant."""
    entries = [entry for entry in publications(store) if not before or entry["served_from"] < before]
    sources = [_readable_rows(store, entry["publication"]) for entry in entries]
    files = ", ".join(literal(escape(str(file))) for file in sources)
    logged = (
        f"union all by name from read_parquet([{files}], union_by_name = true, hive_partitioning = false)"
    )
    columns = query("store/serving_log_columns")
    db.execute(f"create or replace temp view serving_log as ({columns}) {logged if files else ''}")


def define_shelf_log(db: Connection, store: Store) -> None:
    """Define the temp view `shelf_log`, if any publication had shelves."""
    files = (rows_file(store, entry["publication"], "shelf_log") for entry in publications(store))
    if listed := ", ".join(literal(escape(str(file))) for file in files if file.exists()):
        db.execute(f"create temp view shelf_log as from read_parquet([{listed}], hive_partitioning = false)")


def rows_file(store: Store, publication: str, kind: str = "serving_log") -> Path:
    return store.records / kind / f"{publication}.parquet"


def enter(store: Store, entry: Entry) -> None:
    append_record(store, "publications", pa.Table.from_pylist([entry]))


def settle(store: Store, live: str | None, from_manifest: Callable[[str], Entry | None]) -> list[str]:
    """Enter the sets that were served, and set aside what was not. Return what to tell. Nothing is removed.

    `live` is the set that `latest` names.
    """
    entries, damaged = _read_entries(store)
    served, in_doubt = _unentered(store, entries, damaged)
    if in_doubt and in_doubt.stem == live:
        served.append(in_doubt)
    elif in_doubt:
        move(in_doubt, store.records / "never_served" / in_doubt.name)
    notes = []
    for file in served:
        if entry := from_manifest(file.stem) or _entry_from_rows(file):
            enter(store, entry)
            notes.append(f"The entry of {file.stem} in {store.records / 'publications'} was rebuilt.")
    for file in damaged:
        move(file, aside := store.records / "damaged" / f"publications-{file.stem}")
        notes.append(f"{file} was damaged, and is now {aside}.")
    return notes


def log_faults(store: Store) -> list[str]:
    """Name each entry and each file of rows that cannot be read."""
    entries, damaged = _read_entries(store)
    faults = [f"{file} is damaged. `recsys publish` rebuilds it." for file in damaged]
    for publication in entries:
        try:
            _readable_rows(store, publication)
            for file in filter(Path.exists, (rows_file(store, publication, kind) for kind in PAGE_LOGS)):
                with open_record(file):
                    pass
        except UserError as error:
            faults.append(str(error))
    return faults


def _readable_rows(store: Store, publication: str) -> Path:
    file = rows_file(store, publication)
    try:
        with open_record(file):
            return file
    except UserError as error:
        entries = [
            str(entry)
            for entry in record_files(store, "publications")
            if (_read_entry(entry) or {}).get("publication") == publication
        ]
        raise UserError(f"{error} To go on without it, remove it and {', '.join(entries)}.") from None


def _read_entries(store: Store) -> tuple[dict[str, Entry], list[Path]]:
    """Return the entries by publication, and the files that are damaged."""
    read = {file: _read_entry(file) for file in record_files(store, "publications")}
    entries = {entry["publication"]: entry for entry in read.values() if entry}
    return entries, [file for file, entry in read.items() if not entry]


def _read_entry(file: Path) -> Entry | None:
    with suppress(UserError), open_record(file) as record:
        [entry] = record.read().to_pylist()
        return entry if all(entry.get(name) for name in (*IN_EVERY_ROW, "valid_until")) else None
    return None


def _unentered(
    store: Store, entries: dict[str, Entry], damaged: list[Path]
) -> tuple[list[Path], Path | None]:
    """Return the files of rows that have no entry: those that were served, and the newest if it is in doubt."""
    files = [file for file in record_files(store, "serving_log") if file.stem not in entries]
    if not files or files[-1].stem < max(entries, default=""):
        return files, None
    # An entry is named by the instant at which it was written, so even a damaged one shows that it went live.
    newest = _entry_from_rows(files[-1]) if damaged else None
    if newest and damaged[-1].stem > f"{newest['published_at'].timestamp() * 1e9:.0f}":
        return files, None
    return files[:-1], files[-1]


def _entry_from_rows(file: Path) -> Entry | None:
    """The rows do not say until when they were valid, so the entry promises nothing."""
    with suppress(UserError), open_record(file) as record:
        rows = record.read([*IN_EVERY_ROW, "user_id"])
        for first in rows.select(IN_EVERY_ROW).slice(0, 1).to_pylist():
            users = rows["user_id"].drop_null()
            sizes = {"users": pc.count_distinct(users).as_py(), "rows": len(users)}
            if first["publication"] == file.stem:
                return first | sizes | {"valid_until": first["served_from"]}
    return None
