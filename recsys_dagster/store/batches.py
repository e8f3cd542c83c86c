"""Stream tables that are too large to hold, by batches of users."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from recsys_dagster.project.ranking import Runtime
from recsys_dagster.store.connection import Connection
from recsys_dagster.store.queries import append

APPEND_BYTES = 24 << 20  # DuckDB compresses large appends once, and small ones again at the end


def limit_cache(db: Connection, runtime: Runtime, views: int) -> None:
    """Stop DuckDB from filling its memory with blocks that stream by once.

    What is left grows with the `views` in the log, as the joins do.
    """
    needed = 128 + 32 * runtime.threads + views * 48 // 2**20
    db.execute(f"set memory_limit = '{min(needed, runtime.memory_mb)}MiB'")


def append_all(db: Connection, batches: Iterable[dict[str, pa.Table]]) -> None:
    """Append each batch's rows to the tables that it names."""
    waiting: dict[str, list[pa.Table]] = {}
    for batch in batches:
        for name, rows in batch.items():
            waiting.setdefault(name, []).append(rows)
            if sum(part.get_total_buffer_size() for part in waiting[name]) > APPEND_BYTES:
                append(db, name, pa.concat_tables(waiting.pop(name)))
    for name, parts in waiting.items():
        append(db, name, pa.concat_tables(parts))


def read_by_user(
    db: Connection, table: str, batches: list[np.ndarray], at_once: int = 4
) -> Iterator[pa.Table]:
    """Yield the rows of each batch of consecutive user codes, from a table that was written in their order."""
    for start in range(0, len(batches), at_once):
        group = batches[start : start + at_once]
        rows = db.sql(
            f"from {table} where user_code between {group[0][0]} and {group[-1][-1]}"
        ).to_arrow_table()
        codes = rows["user_code"].to_numpy()
        for batch in group:
            first, last = np.searchsorted(codes, [batch[0], batch[-1] + 1])
            yield rows.slice(first, last - first)


def as_arrays(rows: pa.Table) -> dict[str, np.ndarray]:
    return {name: rows[name].to_numpy() for name in rows.column_names}
