"""Titles that lie close together, for a person to read.

`catalog`, `item_cards` and `item_embeddings` are attached to `db`.
"""

from typing import Any

import numpy as np
import pyarrow as pa

from recsys_dagster.content.vectors import as_matrix
from recsys_dagster.packaged import query
from recsys_dagster.retrieval.nearest import top_k
from recsys_dagster.store import Connection

QUERIES_AT_ONCE = 100


def define_carded_titles(db: Connection) -> None:
    db.execute(f"create temp table if not exists carded_titles as {query('report/carded_titles')}")


def card_space(db: Connection) -> pa.Table:
    """Return each title with its card's vector, in a seeded random order."""
    define_carded_titles(db)
    return db.sql("""
        select item_id, series, title, array_to_string(genres, ', ') as genres, vector
        from carded_titles inner join card_vectors using (row_hash) order by draw""").to_arrow_table()


def nearest_others(space: pa.Table, rows: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the `k` other rows of `space` that are nearest to each of `rows`, and their cosines."""
    vectors, found = as_matrix(space["vector"]), []
    for block in np.array_split(rows, len(rows) // QUERIES_AT_ONCE + 1):
        scores = vectors[block] @ vectors.T
        scores[np.arange(len(block)), block] = -np.inf
        found.append(top_k(scores, max(1, min(k, len(space) - 1))))
    others, cosines = zip(*found, strict=True)
    return np.concatenate(others), np.concatenate(cosines)


def neighbour_lists(space: pa.Table, rows: np.ndarray, k: int) -> list[dict[str, Any]]:
    """Return `rows` of `space`, each with its `neighbours`."""
    shown = space.select(["item_id", "title", "genres"])
    lists = shown.take(rows).to_pylist()
    for entry, others, cosines in zip(lists, *nearest_others(space, rows, k), strict=True):
        near = shown.take(others[others >= 0]).to_pylist()
        entry["neighbours"] = [
            other | {"cosine": round(float(cosine), 3)} for other, cosine in zip(near, cosines, strict=False)
        ]
    return lists


def sample_neighbours(db: Connection, count: int = 8, k: int = 5) -> list[dict[str, Any]]:
    """Return some titles with their neighbours. The sample stays much the same from day to day."""
    space = card_space(db)
    return neighbour_lists(space, np.arange(min(count, len(space))), k)
