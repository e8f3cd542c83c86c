"""Find the stored file behind an error. DuckDB and Arrow notice damage as they read, but seldom say where."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path

import duckdb
import pyarrow as pa

from recsys_dagster.errors import UserError
from recsys_dagster.machine_errors import machine_errors_explained
from recsys_dagster.store.connection import identifier, literal
from recsys_dagster.store.home import Store
from recsys_dagster.store.records import open_record


@contextmanager
def damage_explained(store: Store, cutoff: date | None = None) -> Iterator[None]:
    """If reading fails, search the tables of `cutoff` (or of all), the caches and the records for damage."""
    try:
        with machine_errors_explained():  # a full disk is no damage
            yield
    except duckdb.Error, pa.ArrowException, OSError, UnicodeDecodeError:
        tables = [store.path(asset, cutoff) for asset in store.assets(cutoff)]
        tables = tables if cutoff else list(store.derived.glob("*/*.duckdb"))
        if damaged := list(filter(_is_damaged, [*tables, *store.derived.rglob("*.parquet")])):
            for file in damaged:
                file.unlink(missing_ok=True)
            raise UserError(
                f"Damaged, and now removed: {', '.join(map(str, damaged))}. Run again, and it is rebuilt."
            ) from None
        for file in filter(_is_damaged, sorted(store.records.glob("*/*.parquet"))):
            raise UserError(f"The record {file} is damaged. Restore it from a backup.") from None
        raise


def _is_damaged(file: Path) -> bool:
    if not os.access(file, os.R_OK):
        return False
    try:
        if file.suffix == ".parquet":
            with open_record(file) as record:
                for batch in record.iter_batches():
                    batch.validate(full=True)
        else:
            with duckdb.connect() as db:
                db.execute(f"attach {literal(file)} as suspect (read_only)")
                for (table,) in db.execute("select table_name from duckdb_tables()").fetchall():
                    db.execute(f"select max(hash(columns(*))) from suspect.{identifier(table)}").fetchall()
    except duckdb.OutOfMemoryException:
        return False
    except UserError, duckdb.Error:
        return True
    return False
