"""The timeline's rows about titles, turned into arrays."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from recsys_dagster.dataset.pairs import starts_of
from recsys_dagster.dataset.titles import NOT_OFFERED, TEXT, Offers, Tokens, unit_rows
from recsys_dagster.packaged import query
from recsys_dagster.store import Connection


def read_offers(db: Connection, title_count: int) -> Offers:
    audiences = db.sql("from audiences order by audience").to_arrow_table()
    offered = db.execute(query("dataset/offered_items")).fetchnumpy()
    items = np.full((len(audiences), title_count), NOT_OFFERED, np.int32)
    items[offered["audience"], offered["title_code"]] = offered["item_code"]
    rows = db.sql("from listable_rows").to_arrow_table()
    names = rows.select(["item_code", "item_id", "series", "title", "key", "carried"])
    return Offers(items, audiences, names, floats(rows["offer_rank"]), floats(rows["days_left"]))


def spaces_of(
    db: Connection, rows: pa.Table, cards: tuple[pa.Array, np.ndarray] | None, columns: Sequence[str]
) -> dict[str, np.ndarray]:
    spaces = {}
    if cards:
        hashes, vectors = cards
        found = pc.index_in(rows["row_hash"], hashes)
        spaces[TEXT] = _scattered(found.is_valid(), vectors[found.drop_null().to_numpy()])
    for place, name in enumerate(columns, 1):
        column = db.sql(f"select vectors[{place}] from title_rows").to_arrow_table()[0]
        width = pc.max(pc.list_value_length(column)).as_py() or 1
        whole = pc.equal(pc.list_value_length(column), width).fill_null(False)
        values = pc.list_flatten(column.filter(whole)).to_numpy().reshape(-1, width)
        spaces[name] = _scattered(whole, unit_rows(values))
    return spaces


def floats(column: pa.ChunkedArray) -> np.ndarray:
    return column.to_numpy().astype(np.float32)  # null becomes NaN


def _scattered(present: pa.ChunkedArray, vectors: np.ndarray) -> np.ndarray:
    matrix = np.zeros((len(present), vectors.shape[1]), np.float32)
    matrix[present.to_numpy()] = vectors
    return matrix


def tokens_of(lists: pa.ChunkedArray) -> Tokens:
    values = pc.list_flatten(lists)
    names = values.unique().sort()
    starts = starts_of(pc.list_value_length(lists).to_numpy()).astype(np.int32)
    codes = pc.index_in(values, names).to_numpy()
    first = np.where(np.diff(starts) > 0, np.append(codes, np.int32(-1))[starts[:-1]], -1)
    matrix = csr_array(
        (np.ones(len(codes), np.float32), codes.copy(), starts), shape=(len(lists), len(names))
    )
    matrix.sum_duplicates()
    matrix.data[:] = 1
    return Tokens(matrix, first, names)
