"""Remove a person's rows from every table in the store.

Files are written anew, since a deleted row's bytes would stay in a DuckDB file.
"""

from itertools import groupby
from pathlib import Path

import duckdb

from recsys_dagster.packaged import query
from recsys_dagster.project import Project
from recsys_dagster.store.connection import Connection, connect, identifier, literal
from recsys_dagster.store.files import atomically
from recsys_dagster.store.home import Store


def erase_user(project: Project, store: Store, user_id: str) -> int:
    """Return the number of files that held the user. The caller is alone in the store."""
    theirs = f"user_id is not distinct from {literal(user_id)}"
    databases = sorted(store.derived.rglob("*.duckdb"), key=lambda file: file.stem)
    with connect(project) as db:
        parquet_files = (*store.records.rglob("*.parquet"), *store.derived.rglob("*.parquet"))
        changed = sum(_erase_in_parquet(db, file, theirs) for file in parquet_files)
        for _, files in groupby(databases, key=lambda file: file.stem):
            changed += _erase_in_cutoff(db, list(files), theirs)
    return changed


def _erase_in_parquet(db: Connection, file: Path, theirs: str) -> bool:
    rows = f"from read_parquet({literal(file)}, hive_partitioning = false)"
    columns = [name for name, *_ in db.execute(f"describe {rows}").fetchall()]
    if "user_id" not in columns or not _any(db, f"{rows} where {theirs}"):
        return False
    with atomically(file) as temporary:
        options = "format parquet, compression zstd, use_tmp_file false"
        db.execute(f"copy ({rows} where not ({theirs})) to {literal(temporary)} ({options})")
    return True


def _erase_in_cutoff(db: Connection, files: list[Path], theirs: str) -> int:
    """Large tables name a user by a code, which holds for all the files of one cutoff."""
    tables = {file: found for file in files if (found := _tables(db, file))}
    codes, decoders = set(), set()
    for file, found in tables.items():
        for table in (table for table, keys in found.items() if len(keys) == 2):
            db.execute(f"attach {literal(file)} as old (read_only)")
            codes |= set(
                db.execute(f"select user_code from old.{identifier(table)} where {theirs}").fetchall()
            )
            db.execute("detach old")
            decoders.add(file)
    tests = {
        "user_id": theirs,
        "user_code": " or ".join(f"user_code = {code}" for (code,) in codes) or "false",
    }
    # The files that give the code go last, so that a second attempt can finish a killed one.
    return sum(
        _rewrite(
            db,
            file,
            {table: tests[min(keys, key=len)] if keys else "false" for table, keys in tables[file].items()},
        )
        for file in sorted(tables, key=lambda file: file in decoders)
    )


def _tables(db: Connection, file: Path) -> dict[str, list[str]]:
    """Return each table's columns that name a user. A damaged file is removed, as it cannot be searched."""
    try:
        db.execute(f"attach {literal(file)} as old (read_only)")
        return dict(db.execute(query("store/user_columns")).fetchall())
    except duckdb.IOException as error:
        if "Permission denied" in str(error):
            raise
        file.unlink()
        return {}
    finally:
        db.execute("detach database if exists old")


def _rewrite(db: Connection, file: Path, tests: dict[str, str]) -> bool:
    db.execute(f"attach {literal(file)} as old (read_only)")
    found = any(_any(db, f"from old.{identifier(table)} where {test}") for table, test in tests.items())
    if found:
        with atomically(file) as temporary:
            db.execute(
                f"attach {literal(temporary)} as new (type duckdb); copy from database old to new (schema)"
            )
            for table, test in tests.items():
                name = identifier(table)
                db.execute(f"insert into new.{name} from old.{name} where ({test}) is not true")
            db.execute("checkpoint new; detach new")
    db.execute("detach old")
    return found


def _any(db: Connection, rows: str) -> bool:
    return bool(db.execute(f"select 1 {rows} limit 1").fetchall())
