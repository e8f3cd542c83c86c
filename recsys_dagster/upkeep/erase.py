"""Remove people's rows from every table in the store.

Files are written anew, since a deleted row's bytes would stay in a DuckDB file.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from glob import escape
from itertools import groupby
from pathlib import Path

import duckdb

from recsys_dagster.machine_errors import machine_errors_explained
from recsys_dagster.packaged import query
from recsys_dagster.project import Project
from recsys_dagster.store.connection import Connection, connect, identifier, literal
from recsys_dagster.store.files import atomically
from recsys_dagster.store.home import Store
from recsys_dagster.upkeep.receipt import Receipt

DAMAGED = "a damaged file, which a run builds again"
BLANK_ID = "'(forgotten ' || user_code || ')'"


@dataclass
class Survey:
    """What a DuckDB file holds."""

    tables: dict[str, dict[str, str]]
    """Each stored table's columns, with their types."""
    codes: set[int]
    """The codes that it gives these people, and those who were forgotten before."""
    lists_all_users: bool


def erase_people(project: Project, store: Store, receipt: Receipt, spared: Collection[Path] = ()) -> None:
    """Clean every table, and enter each in the receipt. The caller is alone in the store."""
    with connect(project) as db:
        for file in sorted(store.records.rglob("*.parquet")):
            with receipt.attempt(file):
                _erase_in_record(db, file, receipt)
        for file in sorted(store.derived.rglob("*.parquet")):
            with _deleted_if_damaged(file, receipt):
                if _parquet_holds(db, file, receipt):
                    receipt.delete(file, "a cache that held their rows")
    databases = sorted(set(store.derived.rglob("*.duckdb")) - set(spared), key=lambda file: (file.stem, file))
    for _, files in groupby(databases, key=lambda file: file.stem):
        _erase_in_cutoff(project, list(files), receipt)


@contextmanager
def _deleted_if_damaged(file: Path, receipt: Receipt) -> Iterator[None]:
    with receipt.attempt(file, "Delete it: a run builds it again."):
        try:
            with machine_errors_explained():  # so that a full disk is not taken for damage
                yield
        except duckdb.BinderException, duckdb.ParserException:
            raise  # the fault is in the query
        except duckdb.Error, UnicodeDecodeError:
            receipt.delete(file, DAMAGED)


def _erase_in_record(db: Connection, file: Path, receipt: Receipt) -> None:
    if not _parquet_holds(db, file, receipt):
        return
    if not receipt.dry_run:
        others = f"{_rows(file)} where ({receipt.people.condition}) is not true"
        with atomically(file) as temporary:
            db.execute(f"""copy ({others}) to {literal(temporary)}
                           (format parquet, compression zstd, use_tmp_file false)""")
    receipt.add("removed", file, "their rows")


def _rows(file: Path) -> str:
    return f"from read_parquet({literal(escape(str(file)))}, hive_partitioning = false)"


def _parquet_holds(db: Connection, file: Path, receipt: Receipt) -> bool:
    return "user_id" in db.sql(_rows(file)).columns and holds_people(db, _rows(file), receipt)


def holds_people(db: Connection, rows: str, receipt: Receipt) -> bool:
    """Return whether a FROM clause has rows of the receipt's people, and note who was found."""
    found = db.execute(f"select distinct user_id::text {rows} where {receipt.people.condition}").fetchall()
    receipt.found.update(user for (user,) in found)
    return bool(found)


def _erase_in_cutoff(project: Project, files: list[Path], receipt: Receipt) -> None:
    """Large tables name a user by a code, which holds in all the files of one cutoff."""
    surveys: dict[Path, Survey] = {}
    for file in files:
        with _deleted_if_damaged(file, receipt), _attached(project, file) as db:
            surveys[file] = _survey(db, receipt)
    codes = {code for survey in surveys.values() for code in survey.codes}
    codes_are_lost = len(surveys) < len(files) and not any(one.lists_all_users for one in surveys.values())
    for file, survey in surveys.items():
        with _deleted_if_damaged(file, receipt):
            if codes_are_lost and any("user_code" in columns for columns in survey.tables.values()):
                receipt.delete(file, "a file that cannot be searched without a damaged one")
                continue
            with _attached(project, file) as db:
                _rewrite(db, file, survey, codes, receipt)


def _survey(db: Connection, receipt: Receipt) -> Survey:
    survey = Survey(dict(db.execute(query("upkeep/table_columns")).fetchall()), set(), False)
    # A blank row gives its code too, so that a second attempt can finish the first.
    theirs = f"{receipt.people.condition} or user_id = {BLANK_ID}"
    for table, columns in survey.tables.items():
        if {"user_id", "user_code"} <= columns.keys():
            found = db.execute(f"select user_code from old.{identifier(table)} where {theirs}").fetchall()
            survey.codes.update(code for (code,) in found if code is not None)
            survey.lists_all_users |= _is_list_of_users(db, table, columns)
    return survey


def _rewrite(db: Connection, file: Path, survey: Survey, codes: set[int], receipt: Receipt) -> None:
    coded = f"user_code in ({', '.join(map(str, codes))})" if codes else "false"
    tests = {}
    for table, columns in survey.tables.items():
        rows = f"from old.{identifier(table)}"
        if "user_id" in columns:
            if holds_people(db, rows, receipt):
                tests[table] = receipt.people.condition
        elif "user_code" in columns and _any(db, f"{rows} where {coded}"):
            tests[table] = coded
    [(stored,)] = db.execute("from old._about").fetchall()
    about = receipt.people.cut_stored(stored)
    if not tests and about == stored:
        return
    if not receipt.dry_run:
        with atomically(file) as temporary:
            db.execute(f"attach {literal(temporary)} as new (type duckdb, recovery_mode no_wal_writes)")
            db.execute("copy from database old to new (schema)")
            for table, columns in survey.tables.items():
                if table != "_about":
                    others = _others(db, table, columns, tests.get(table, "false"))
                    db.execute(f"insert into new.{identifier(table)} {others}")
            db.execute("insert into new._about values (?)", [about])
            db.execute("checkpoint new; detach new")
    receipt.add("removed", file, "their rows" if tests else "their ID in notes")


def _others(db: Connection, table: str, columns: dict[str, str], test: str) -> str:
    """Return a query for everyone else's rows, in their order.

    The list of all users is read by position, so there a blank row keeps the place.
    """
    source = f"from old.{identifier(table)}"
    if test == "false" or not _is_list_of_users(db, table, columns):
        written = ", ".join(map(identifier, columns))
        return f"({written}) select {written} {source} where ({test}) is not true"
    blanks = {name: "0" if kind.endswith(("INT", "INTEGER")) else "null" for name, kind in columns.items()}
    blanks |= {"user_code": "user_code", "user_id": BLANK_ID}
    return (
        f"select {', '.join(f'if({test}, {blanks[name]}, {identifier(name)})' for name in columns)} {source}"
    )


def _is_list_of_users(db: Connection, table: str, columns: dict[str, str]) -> bool:
    has_both = {"user_id", "user_code"} <= columns.keys()
    return has_both and not _any(db, f"from old.{identifier(table)} where user_code != rowid")


@contextmanager
def _attached(project: Project, file: Path) -> Iterator[Connection]:
    """Each file has its own connection, since a damaged one can leave a connection unusable."""
    with connect(project) as db:
        db.execute(f"attach {literal(file)} as old (type duckdb, read_only)")
        yield db


def _any(db: Connection, rows: str) -> bool:
    return bool(db.execute(f"select 1 {rows} limit 1").fetchall())
