"""Pairs of a user and a title, as flat arrays, and the few operations on them."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

NO_TITLE = -1


def starts_of(lengths: np.ndarray) -> np.ndarray:
    """Return where each row begins in a flat array, and then its end."""
    return np.concatenate([[0], np.cumsum(lengths)])


def spans(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Return several ranges end to end.

    >>> spans(np.array([5, 20]), np.array([2, 3])).tolist()
    [5, 6, 20, 21, 22]
    """
    return np.arange(lengths.sum()) + np.repeat(starts - starts_of(lengths)[:-1], lengths)


def earlier_alike(keys: np.ndarray) -> np.ndarray:
    """Return how often each key has come before.

    >>> earlier_alike(np.array([7, 2, 7, 7])).tolist()
    [0, 0, 1, 2]
    """
    order, counts = np.argsort(keys, kind="stable"), np.empty(len(keys), np.int64)
    counts[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return counts


def lookup(matrix: csr_array, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Return a sparse matrix's values at the given places."""
    if not len(rows):
        return np.zeros(0, matrix.dtype)
    if matrix.shape[0] * matrix.shape[1] <= len(rows):  # as with genres: few cells, each asked for often
        return matrix.toarray()[rows, columns]
    matrix.sum_duplicates()  # sorts each row once, so that SciPy can bisect it
    return matrix[rows, columns]


@dataclass(frozen=True)
class Pairs:
    """Each user's pairs stand together. `rows` are places in the batch of users."""

    starts: np.ndarray
    rows: np.ndarray
    titles: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray, titles: np.ndarray, user_count: int) -> Pairs:
        return cls(np.searchsorted(rows, np.arange(user_count + 1, dtype=rows.dtype)), rows, titles)

    @classmethod
    def of_lengths(cls, lengths: np.ndarray, titles: np.ndarray) -> Pairs:
        return cls(starts_of(lengths), np.repeat(np.arange(len(lengths), dtype=np.int32), lengths), titles)

    @classmethod
    def of_rows(cls, rows: dict[str, np.ndarray], user_codes: np.ndarray) -> Pairs:
        """Read stored rows that hold just these users, in the order of their codes."""
        firsts = np.searchsorted(rows["user_code"], user_codes)
        return cls.of_lengths(np.diff(firsts, append=len(rows["user_code"])), rows["title_code"])

    @classmethod
    def of_entries(cls, matrix: csr_array) -> Pairs:
        """Return a matrix's entries in the order of its `data`, without the sort that `of_matrix` costs."""
        return cls.of_lengths(np.diff(matrix.indptr), matrix.indices)

    @classmethod
    def of_matrix(cls, matrix: csr_array) -> Pairs:
        matrix.sum_duplicates()
        return cls.of_entries(matrix)

    @classmethod
    def of_padded(cls, titles: np.ndarray) -> Pairs:
        found = titles != NO_TITLE
        return cls.of_lengths(found.sum(axis=1), titles[found])

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def user_count(self) -> int:
        return len(self.starts) - 1

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.starts)

    @property
    def places(self) -> np.ndarray:
        """Each pair's place among its user's, from 0."""
        return np.arange(len(self)) - self.spread(self.starts[:-1])

    def spread(self, per_user: np.ndarray) -> np.ndarray:
        """Repeat one value per user for each of their pairs."""
        return np.repeat(per_user, self.lengths)

    def sum(self, values: np.ndarray) -> np.ndarray:
        """Add up one value per pair for each user."""
        return np.bincount(self.rows, values, self.user_count)

    def take(self, chosen: np.ndarray) -> Pairs:
        """Return the pairs that a mask or an index picks. It must keep the users in order."""
        return Pairs.of(self.rows[chosen], self.titles[chosen], self.user_count)

    def matrix(self, values: np.ndarray, title_count: int) -> csr_array:
        shape = (self.user_count, title_count)
        return csr_array((values, self.titles, self.starts.astype(np.int32)), shape=shape, copy=True)

    def best(self, scores: np.ndarray, depth: int) -> np.ndarray:
        """Return the index of each user's `depth` highest pairs, best first.

        Ties keep their order, and a missing score comes last.

        >>> pairs = Pairs.of_lengths(np.array([3, 2]), np.arange(5))
        >>> pairs.best(np.array([0.1, np.nan, 0.7, -1, -1]), depth=2).tolist()
        [2, 0, 3, 4]
        """
        kept = np.minimum(self.lengths, depth)
        tops = spans(self.starts[:-1], kept)
        bits = (np.float32(0) - np.fmax(scores, -np.inf).astype(np.float32, copy=False)).view(np.int32)
        descending = (bits ^ ((bits >> 31) | np.int32(-(2**31)))).view(np.uint32)
        place_bits = int(self.lengths.max(initial=0)).bit_length()
        if place_bits + self.user_count.bit_length() > 32:
            return np.lexsort((descending, self.rows))[tops]
        # Where user, score and place fit in one integer, a plain sort of those is many times faster.
        keys = (self.rows.astype(np.uint64) << 32 | descending) << place_bits | self.places.view(np.uint64)
        keys.sort()
        return (keys[tops] & (2**place_bits - 1)).view(np.int64) + np.repeat(self.starts[:-1], kept)
