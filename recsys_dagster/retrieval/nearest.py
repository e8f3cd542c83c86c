"""Each query's nearest items by inner product, among those that it may get and has not seen."""

import numpy as np
from scipy.sparse import csr_array

from recsys_dagster.dataset.pairs import NO_TITLE, Pairs, lookup
from recsys_dagster.retrieval.shortlist import Shortlist

Found = tuple[np.ndarray, np.ndarray]
"""Items and their scores, a row per query, best first. A short row is padded with NO_TITLE and NaN."""

# Scores held at once by a thread.
BLOCK_CELLS = 2**22
RECALL_QUERIES = 256


class Nearest:
    """Exact search, or FAISS where that is faster. It is read-only once built."""

    def __init__(self, vectors: np.ndarray, allowed: np.ndarray, users: int) -> None:
        """`allowed[audience, item]` says who may get what, and `users` how many will search."""
        self._items = np.flatnonzero(allowed.any(axis=0)).astype(np.int32)
        self._vectors = np.ascontiguousarray(vectors[self._items], np.float32)
        self._allowed = np.ascontiguousarray(allowed[:, self._items])
        self._barred = np.where(self._allowed, np.float32(0), np.float32(-np.inf))
        wins = Shortlist.pays(len(self._items), vectors.shape[1], users)
        self._shortlist = Shortlist(self._vectors, self._allowed) if wins else None

    @property
    def is_approximate(self) -> bool:
        return self._shortlist is not None

    def search(self, queries: np.ndarray, audiences: np.ndarray, seen: csr_array, k: int) -> Found:
        """Return each query's `k` best items. Scores are always exact, and ties go to the lower item."""
        return self._search(queries, audiences, seen, k, self._shortlist)

    def recall(self, queries: np.ndarray, audiences: np.ndarray, seen: csr_array, k: int) -> float:
        """Return the share of exact search's items that `search` matches, on a sample of the queries."""
        sample = np.arange(len(queries))[:: max(1, len(queries) // RECALL_QUERIES)]
        asked = (queries[sample], audiences[sample], seen[sample], k)
        (_, found), (_, exact) = self.search(*asked), self._search(*asked, None)
        # By score, since items with equal vectors are equally right.
        lowest = np.fmin.reduce(exact, axis=1, keepdims=True) - 1e-6
        wanted = np.isfinite(exact).sum()
        return float((found >= lowest).sum() / wanted) if wanted else 1.0

    def _search(
        self, queries: np.ndarray, audiences: np.ndarray, seen: csr_array, k: int, shortlist: Shortlist | None
    ) -> Found:
        items, scores = _nothing(len(queries), k)
        if not len(self._items):
            return items, scores
        queries = np.ascontiguousarray(queries, np.float32)
        seen = csr_array(seen[:, self._items])
        if shortlist:
            for rows, near, near_scores in shortlist.search(queries, audiences, np.diff(seen.indptr), k):
                items[rows], scores[rows] = _best_unseen(near, near_scores, seen[rows], k)
        # Whoever the shortlist left short gets an exact search, so no list is shorter than it need be.
        unfilled = np.flatnonzero(items[:, -1] == NO_TITLE)
        step = max(1, min(BLOCK_CELLS // len(self._items), 512))
        for start in range(0, len(unfilled), step):
            rows = unfilled[start : start + step]
            items[rows], scores[rows] = self._exact(queries[rows], audiences[rows], seen[rows], k)
        return np.where(items == NO_TITLE, NO_TITLE, self._items[items]), scores

    def _exact(self, queries: np.ndarray, audiences: np.ndarray, seen: csr_array, k: int) -> Found:
        scores = queries @ self._vectors.T
        if not self._allowed[np.unique(audiences)].all():
            scores += self._barred[audiences]
        scores[seen.nonzero()] = -np.inf
        return top_k(scores, k)


def top_k(scores: np.ndarray, k: int) -> Found:
    """Return the columns of each row's `k` highest scores, and those scores. -inf is never chosen.

    >>> top_k(np.array([[0.5, -np.inf, 1, 0.5]], np.float32), k=4)[0].tolist()
    [[2, 0, 3, -1]]
    """
    count, width = scores.shape
    floor = np.full((count, 1), np.finfo(scores.dtype).min)
    if count and width > k:
        # The k-th highest of some groups' maxima is just under the k-th highest score, and far cheaper.
        groups = min(width, max(8 * k, 512))
        maxima = scores[:, : width - width % groups].reshape(count, -1, groups).max(axis=1)
        floor = np.maximum(floor, np.partition(maxima, -k, axis=1)[:, [-k]])
    cells = np.flatnonzero(scores >= floor)
    return _best(Pairs.of(cells // width, cells % width, count), scores.ravel()[cells], k)


def _best_unseen(items: np.ndarray, scores: np.ndarray, seen: csr_array, k: int) -> Found:
    pairs = Pairs.of_padded(items)
    unseen = ~lookup(seen, pairs.rows, pairs.titles).astype(bool)
    return _best(pairs.take(unseen), scores[items != NO_TITLE][unseen], k)


def _best(pairs: Pairs, values: np.ndarray, k: int) -> Found:
    chosen = pairs.best(values, k)
    best = pairs.take(chosen)
    items, scores = _nothing(pairs.user_count, k)
    places = (best.rows, best.places)
    items[places], scores[places] = best.titles, values[chosen]
    return items, scores


def _nothing(count: int, k: int) -> Found:
    return np.full((count, k), NO_TITLE, np.int32), np.full((count, k), np.nan, np.float32)
