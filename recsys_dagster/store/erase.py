"""Remove a person's rows from every table in the store.

Files are written anew, since a deleted row's bytes would stay in a DuckDB file.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from glob import escape
from itertools import groupby
from pathlib import Path

import duckdb

from recsys_dagster.packaged import query
from recsys_dagster.project import Project
from recsys_dagster.store.connection import Connection, connect, identifier, literal
from recsys_dagster.store.files import atomically
from recsys_dagster.store.home import Store

Tables = dict[str, dict[str, str]]
"""Each stored table's columns, with their types."""


def erase_user(project: Project, store: Store, user_id: str) -> int:
    """Return the number of files that held the user. The caller is alone in the store."""
    theirs, changed = f"user_id = {literal(user_id)}", 0
    with connect(project) as db:
        for file in list(store.records.rglob("*.parquet")):
            if _parquet_holds(db, file, theirs):
                changed += 1
                with atomically(file) as temporary:
                    db.execute(f"""copy ({_rows(file)} where ({theirs}) is not true) to {literal(temporary)}
                                   (format parquet, compression zstd, use_tmp_file false)""")
        for file in list(store.derived.rglob("*.parquet")):
            if _parquet_holds(db, file, theirs):
                changed += 1
                file.unlink()  # a cache, which the next run fills again
        databases = sorted(store.derived.rglob("*.duckdb"), key=lambda file: file.stem)
        for _, files in groupby(databases, key=lambda file: file.stem):
            changed += _erase_in_cutoff(db, list(files), theirs)
    return changed


def _rows(file: Path) -> str:
    return f"from read_parquet({literal(escape(str(file)))}, hive_partitioning = false)"


def _parquet_holds(db: Connection, file: Path, theirs: str) -> bool:
    return "user_id" in db.sql(_rows(file)).columns and _any(db, f"{_rows(file)} where {theirs}")


def _erase_in_cutoff(db: Connection, files: list[Path], theirs: str) -> int:
    """Large tables name a user by a code, which holds in all the files of one cutoff."""
    contents: dict[Path, Tables] = {}
    codes: dict[Path, list[int]] = {}
    for file in files:
        try:
            with _attached(db, file):
                contents[file] = dict(db.execute(query("store/table_columns")).fetchall())
                codes[file] = [
                    code
                    for table, columns in contents[file].items()
                    if {"user_id", "user_code"} <= columns.keys()
                    for (code,) in db.execute(
                        f"select user_code from old.{identifier(table)} where {theirs}"
                    ).fetchall()
                ]
        except duckdb.IOException:
            file.unlink()  # damaged, so it can be neither searched nor used
    coded = " or ".join(f"user_code = {code}" for code in set().union(*codes.values())) or "false"
    # The files that give the code go last, so that a second attempt can finish a killed one.
    order = sorted(codes, key=lambda file: bool(codes[file]))
    return sum(_rewrite(db, file, contents[file], theirs, coded) for file in order)


def _rewrite(db: Connection, file: Path, tables: Tables, theirs: str, coded: str) -> bool:
    tests = {
        table: theirs if "user_id" in columns else coded if "user_code" in columns else "false"
        for table, columns in tables.items()
    }
    with _attached(db, file):
        if not any(_any(db, f"from old.{identifier(table)} where {test}") for table, test in tests.items()):
            return False
        with atomically(file) as temporary:
            db.execute(f"attach {literal(temporary)} as new (type duckdb, recovery_mode no_wal_writes)")
            db.execute("copy from database old to new (schema)")
            for table, test in tests.items():
                db.execute(f"insert into new.{identifier(table)} {_others(db, table, tables[table], test)}")
            db.execute("checkpoint new; detach new")
    return True


def _others(db: Connection, table: str, columns: dict[str, str], test: str) -> str:
    """Return a query for everyone else's rows, in their order.

    The list of all users is read by position, so there a blank row keeps the place.
    """
    source = f"from old.{identifier(table)}"
    is_list = {"user_id", "user_code"} <= columns.keys()
    if not is_list or _any(db, f"{source} where user_code != rowid"):
        written = ", ".join(map(identifier, columns))
        return f"({written}) select {written} {source} where ({test}) is not true"
    blanks = {name: "0" if kind.endswith(("INT", "INTEGER")) else "null" for name, kind in columns.items()}
    blanks |= {"user_code": "user_code", "user_id": "'(forgotten ' || user_code || ')'"}
    return (
        f"select {', '.join(f'if({test}, {blanks[name]}, {identifier(name)})' for name in columns)} {source}"
    )


@contextmanager
def _attached(db: Connection, file: Path) -> Iterator[None]:
    db.execute(f"attach {literal(file)} as old (read_only)")
    try:
        yield
    finally:
        db.execute("detach old")


def _any(db: Connection, rows: str) -> bool:
    return bool(db.execute(f"select 1 {rows} limit 1").fetchall())
