"""Approximate search: FAISS scans 4-bit codes of every item, and scores the best few exactly.

Clusters and graphs would skip items, but a user's mean vector lies between clusters, and at equal
recall they were hardly faster. A scan also stays sound for an audience that may get few items.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import numpy as np

# Below these, the time saved is seconds: not worth any lost recall. See benchmarks/nearest.py.
FEWEST_ITEMS = 16_000
FEWEST_DIMENSIONS = 128
FEWEST_USERS = 20_000

TRAINING_ITEMS = 4096
ITEMS_PER_RESULT = 4
SHORTEST = 128
# With a longer list, for someone who has seen thousands of items, exact search is faster.
LONGEST = 2048


class Shortlist:
    def __init__(self, vectors: np.ndarray, allowed: np.ndarray) -> None:
        import faiss

        count, dimensions = vectors.shape
        self._masks = np.packbits(allowed, axis=1, bitorder="little")
        self._is_open = np.asarray(allowed.all(axis=1))
        pieces = dimensions if dimensions % 2 else dimensions // 2
        self._codes = faiss.IndexPQFastScan(dimensions, pieces, 4, faiss.METRIC_INNER_PRODUCT)
        self._vectors = vectors
        centred = vectors - vectors.mean(axis=0)  # the same order for any query, in finer codes
        with _one_thread():
            self._codes.train(centred[:: max(1, count // TRAINING_ITEMS)])
            self._codes.add(centred)

    @staticmethod
    def pays(items: int, dimensions: int, users: int) -> bool:
        return items >= FEWEST_ITEMS and dimensions >= FEWEST_DIMENSIONS and users >= FEWEST_USERS

    def search(
        self, queries: np.ndarray, audiences: np.ndarray, seen_counts: np.ndarray, k: int
    ) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Yield groups of queries: their rows, allowed items in order (-1 pads), and exact scores."""
        # Seen items are the nearest of all, so a list makes room for them, in a few sizes.
        room = np.where(seen_counts > k, 2 ** np.ceil(np.log2(seen_counts + 1)), 0).astype(np.int64)
        lengths = max(ITEMS_PER_RESULT * k, SHORTEST) + room
        for audience, length in np.unique(np.column_stack([audiences, lengths])[lengths <= LONGEST], axis=0):
            rows = np.flatnonzero((audiences == audience) & (lengths == length))
            yield rows, *self._scan(queries[rows], audience, int(length))

    def _scan(self, queries: np.ndarray, audience: int, length: int) -> tuple[np.ndarray, np.ndarray]:
        faiss: Any = import_module("faiss")  # its type stubs lack the selector's wrapper and the last call

        mask = None if self._is_open[audience] else faiss.IDSelectorBitmap(self._masks[audience])
        with _one_thread():
            _, items = self._codes.search(queries, length, params=mask and faiss.SearchParameters(sel=mask))
            items.sort(axis=1)
            scores = np.empty(items.shape, np.float32)
            pointers = map(faiss.swig_ptr, (scores, queries, self._vectors, items))
            faiss.fvec_inner_products_by_idx(*pointers, queries.shape[1], *items.shape)
        return items, scores


@contextmanager
def _one_thread() -> Iterator[None]:
    """Callers run batches side by side, and FAISS's own threads could change a result."""
    import faiss

    before = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)
    try:
        yield
    finally:
        faiss.omp_set_num_threads(before)
