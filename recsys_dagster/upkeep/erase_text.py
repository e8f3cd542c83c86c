"""Remove people's IDs from what is not a table of ours: Dagster's history, logs and stray files."""

import mmap
import sqlite3
from contextlib import closing
from pathlib import Path

from recsys_dagster.errors import UserError
from recsys_dagster.store.connection import identifier
from recsys_dagster.store.files import atomically
from recsys_dagster.store.home import Store
from recsys_dagster.upkeep.mentions import Mentions
from recsys_dagster.upkeep.receipt import Receipt

LOGS = (".out", ".err", ".log")
BUSY_SECONDS = 30


def erase_in_history(store: Store, receipt: Receipt) -> None:
    """Dagster's API can only delete whole runs, so the text is edited in its files."""
    for file in sorted((store.home / "dagster").rglob("*")):
        if file.name.endswith(".db"):  # events outside any run are in a file named just `.db`
            with receipt.attempt(file, "If it is damaged, delete it: it holds only the history of runs."):
                _erase_in_database(file, receipt)
        elif set(file.suffixes) & set(LOGS) and file.is_file():
            with receipt.attempt(file, "Delete it: it is only a log."):
                _erase_in_log(file, receipt)


def search_strays(store: Store, receipt: Receipt) -> None:
    """Look in the files of kinds that no other step cleans, such as a copy that someone made."""
    cleaned = {store.records: {".parquet"}, store.derived: {".parquet", ".duckdb", ".arrow"}}
    for folder, suffixes in (cleaned | {store.reports: {".html"}}).items():
        for file in sorted(folder.rglob("*")):
            # A real run first turns the LLM's journals into Parquet, and sweeps up half-written files.
            goes_anyway = receipt.dry_run and (file.suffix == ".jsonl" or file.name.startswith("."))
            if file.suffix in suffixes or goes_anyway or not file.is_file():
                continue
            with receipt.attempt(file):
                if receipt.people.are_in(file.read_bytes()):
                    receipt.add("left", file, "It holds their ID, and is not a file of the store. Delete it.")


def _has_sign(file: Path, people: Mentions) -> bool:
    if not file.exists() or not file.stat().st_size:
        return False
    with file.open("rb") as opened, mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return bool(people.sign.search(content))


def _erase_in_log(file: Path, receipt: Receipt) -> None:
    if not _has_sign(file, receipt.people):
        return
    lines = file.read_bytes().decode(errors="surrogateescape").split("\n")
    cleaned = [receipt.people.cut_stored(line) for line in lines]
    if cleaned != lines:
        if not receipt.dry_run:
            with atomically(file) as temporary:
                temporary.write_bytes("\n".join(cleaned).encode(errors="surrogateescape"))
        receipt.add("removed", file, "their ID in notes")


def _erase_in_database(file: Path, receipt: Receipt) -> None:
    """Rows that were deleted or replaced stay in free pages and in the write-ahead log, so both go."""
    has_sign = any(_has_sign(part, receipt.people) for part in (file, Path(f"{file}-wal")))
    mode = "immutable=1" if receipt.dry_run else "mode=rw"  # even a reader would write beside the file
    with closing(sqlite3.connect(f"{file.as_uri()}?{mode}", uri=True, timeout=BUSY_SECONDS)) as db:
        edits = _edits(db, receipt.people)
        if not receipt.dry_run and (edits or has_sign):
            with db:
                for statement, values in edits:
                    db.execute(statement, values)
            db.execute("vacuum")
            [(is_busy, *_)] = db.execute("pragma wal_checkpoint(truncate)").fetchall()
            if is_busy:
                raise UserError("Another program is reading it. Stop `recsys ui`.")
    if edits:
        receipt.add("removed", file, "their ID in notes")


def _edits(db: sqlite3.Connection, people: Mentions) -> list[tuple[str, tuple[str, int]]]:
    edits = []
    for (name,) in db.execute("select name from sqlite_master where type = 'table'").fetchall():
        rows = db.execute(f"select rowid, * from {identifier(name)}")
        for rowid, *cells in rows:
            for (column, *_), cell in zip(rows.description[1:], cells, strict=True):
                if isinstance(cell, str) and (cleaned := people.cut_stored(cell)) != cell:
                    update = f"update {identifier(name)} set {identifier(column)} = ? where rowid = ?"
                    edits.append((update, (cleaned, rowid)))
    return edits
