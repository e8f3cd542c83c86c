"""Records: what cannot be rebuilt. Each kind is a folder of Parquet files that only grows."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from recsys_dagster.errors import UserError
from recsys_dagster.store.files import atomically
from recsys_dagster.store.home import Store


def append_record(store: Store, kind: str, rows: pa.Table) -> Path:
    """Add a file to `records/<kind>`. Rows about a person name them in `user_id`, for `recsys forget`."""
    store.initialise()
    path = store.records / kind / f"{time.time_ns()}.parquet"
    with atomically(path) as temporary:
        pq.write_table(rows, temporary, compression="zstd", write_page_checksum=True)
    return path


@contextmanager
def open_record(file: Path) -> Iterator[pq.ParquetFile]:
    """Open a record. If it turns out to be missing or damaged, the error names it."""
    try:
        with pq.ParquetFile(file, page_checksum_verification=True) as record:
            yield record
    except PermissionError:
        raise
    except OSError, ValueError, OverflowError, pa.ArrowException:
        state = "damaged" if file.exists() else "missing"
        raise UserError(f"The record {file} is {state}. Restore it from a backup.") from None


def record_files(store: Store, kind: str) -> list[Path]:
    """Return the files of one kind, oldest first."""
    return sorted((store.records / kind).glob("*.parquet"))
