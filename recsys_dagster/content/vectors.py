"""Vectors between DuckDB, Arrow and NumPy."""

import numpy as np
import pyarrow as pa

from recsys_dagster.store import Connection


def as_matrix(column: pa.ChunkedArray) -> np.ndarray:
    """Return a `FLOAT[d]` column as a read-only matrix."""
    return column.combine_chunks().flatten().to_numpy().reshape(len(column), column.type.list_size)


def as_column(matrix: np.ndarray) -> pa.Array:
    """Return a matrix as a column that DuckDB stores as `FLOAT[d]`."""
    return pa.FixedSizeListArray.from_arrays(matrix.ravel(), matrix.shape[1])


def load_card_vectors(db: Connection) -> tuple[pa.Array, np.ndarray]:
    """Return every version of a card known by the cutoff: its row_hash and its unit vector.

    `item_embeddings` is attached to `db`.
    """
    rows = db.sql("select row_hash, vector from card_vectors").to_arrow_table()
    return rows["row_hash"].combine_chunks(), as_matrix(rows["vector"])
