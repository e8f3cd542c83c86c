"""The record of what was published: which list, for whom, when, by which model, with its features.

A set's rows are written before `latest` points at it, and count only once it is entered in
`records/publications`, just after. So a kill between the two loses nothing and invents nothing.
"""

from datetime import date, datetime
from glob import escape
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from recsys_dagster.delivery.manifest import Manifest
from recsys_dagster.packaged import query
from recsys_dagster.store import Connection, Store, literal
from recsys_dagster.store.files import atomically
from recsys_dagster.store.records import append_record, record_files

ENTERED = ("publication", "cutoff", "published_at", "served_from", "valid_until", "model_id", "users", "rows")


def publications(store: Store) -> list[dict[str, Any]]:
    """Return each set that `latest` has pointed at, oldest first."""
    files = record_files(store, "publications")
    return [row for file in files for row in pq.ParquetFile(file).read().to_pylist()]


def last_delivered_cutoff(store: Store) -> date | None:
    """Return the newest cutoff that was ever published, even if it was rolled back since."""
    return max((entry["cutoff"] for entry in publications(store)), default=None)


def define_serving_log(db: Connection, store: Store, before: datetime | None = None) -> None:
    """Define the temp view `serving_log`, of all publications or those served from before an instant."""
    entries = [entry for entry in publications(store) if not before or entry["served_from"] < before]
    files = ", ".join(literal(escape(str(_rows_file(store, entry["publication"])))) for entry in entries)
    logged = (
        f"union all by name from read_parquet([{files}], union_by_name = true, hive_partitioning = false)"
    )
    columns = query("delivery/serving_log_columns")
    db.execute(f"create or replace temp view serving_log as ({columns}) {logged if files else ''}")


def log_rows(db: Connection, store: Store, manifest: Manifest) -> None:
    """Store `lists` with the features that ranked them."""
    store.initialise()
    with atomically(_rows_file(store, manifest.publication)) as temporary:
        db.execute(
            f"copy ({query('delivery/logged_rows')}) to {literal(temporary)} "
            "(format parquet, compression zstd, use_tmp_file false, preserve_order false)",
            manifest.model_dump(include={"publication", "cutoff", "published_at", "served_from", "model_id"}),
        )


def settle(store: Store, latest: Manifest | None) -> None:
    """Enter the set that `latest` points at, and drop the rows of sets that never got that far."""
    entered = {entry["publication"] for entry in publications(store)}
    for file in record_files(store, "serving_log"):
        if file.stem in entered:
            continue
        if latest and file.stem == latest.publication:
            append_record(
                store, "publications", pa.Table.from_pylist([latest.model_dump(include=set(ENTERED))])
            )
        else:
            file.unlink()


def _rows_file(store: Store, publication: str) -> Path:
    return store.records / "serving_log" / f"{publication}.parquet"
