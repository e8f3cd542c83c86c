"""Records: what cannot be rebuilt. Each kind is a folder of Parquet files that only grows."""

import time
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from recsys_dagster.store.files import atomically
from recsys_dagster.store.home import Store


def append_record(store: Store, kind: str, rows: pa.Table) -> Path:
    """Add a file to `records/<kind>`. Rows about a person name them in `user_id`, for `recsys forget`."""
    store.initialise()
    path = store.records / kind / f"{time.time_ns()}.parquet"
    with atomically(path) as temporary:
        pq.write_table(rows, temporary, compression="zstd")
    return path


def record_files(store: Store, kind: str) -> list[Path]:
    """Return the files of one kind, oldest first."""
    return sorted((store.records / kind).glob("*.parquet"))
