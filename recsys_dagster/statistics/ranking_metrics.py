"""Precision, recall and NDCG at k for every user at once, from plain arrays.

Users are numbered from 0. A positive gains `2^grade - 1`, which is 1 where there are no grades.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike


class UserMetrics(NamedTuple):
    """One value per user. A user with no positive has NaN, so that no mean takes them in by accident."""

    precision: np.ndarray
    recall: np.ndarray
    ndcg: np.ndarray


def gain_of(grade: ArrayLike) -> np.ndarray:
    return np.exp2(np.asarray(grade, np.float32)) - 1


def dcg(user: ArrayLike, rank: ArrayLike, grade: ArrayLike, users: int, k: int) -> np.ndarray:
    """Return each user's discounted gain in the first `k` ranks, which count from 1."""
    owners, ranks = (np.asarray(array, dtype=np.int64) for array in (user, rank))
    top = np.flatnonzero(ranks <= k)
    top = top[np.argsort(ranks[top], kind="stable")]  # float sums then do not depend on the order of the rows
    gains = np.broadcast_to(gain_of(grade), ranks.shape)[top]
    return np.bincount(owners[top], gains * (1 / np.log2(ranks[top] + 1)), users).astype(
        float
    )  # of nothing, it is int


def ideal_dcg(user: ArrayLike, grade: ArrayLike, users: int, k: int) -> np.ndarray:
    """Return what each user's positives would gain in the best of all lists."""
    return dcg(user, ranks_by_score(user, grade), grade, users, k)


def metrics_of_positives(user: ArrayLike, rank: ArrayLike, grade: ArrayLike, k: int) -> UserMetrics:
    """Score lists from all of their users' positives: each with its rank from 1, or 0 if it was not listed.

    The user loved a title that was missed, and viewed the one that was listed first.

    >>> metrics_of_positives(user=[0, 0], rank=[0, 1], grade=[3, 1], k=10).ndcg.round(4).tolist()
    [0.131]
    """
    users, ranks, grades = (np.asarray(array, dtype=np.int64) for array in (user, rank, grade))
    wanted, hit = np.bincount(users), ranks > 0
    scores = metrics_of_hits(users[hit], ranks[hit], wanted, k)
    if (grades == 1).all():
        return scores
    ideal = np.where(wanted > 0, ideal_dcg(users, grades, len(wanted), k), np.nan)
    return scores._replace(ndcg=dcg(users[hit], ranks[hit], grades[hit], len(wanted), k) / ideal)


def metrics_of_hits(user: ArrayLike, rank: ArrayLike, positives: ArrayLike, k: int) -> UserMetrics:
    """Score lists without grades from their hits: each positive that was listed, with its user and its rank from 1.

    `positives` is the denominator: how many each user has, listed or not.

    User 0 has two positives, and one is listed second. User 1 has one, which was missed. User 2 has none.

    >>> scores = metrics_of_hits(user=[0], rank=[2], positives=[2, 1, 0], k=10)
    >>> scores.precision.tolist(), scores.recall.tolist()
    ([0.1, 0.0, nan], [0.5, 0.0, nan])
    >>> scores.ndcg.round(4).tolist()  # (1 / log2 3) / (1 + 1 / log2 3)
    [0.3869, 0.0, nan]
    """
    users, ranks, wanted = (np.asarray(array, dtype=np.int64) for array in (user, rank, positives))
    discount = 1 / np.log2(np.arange(1, k + 1) + 1)
    found = np.bincount(users[ranks <= k], minlength=len(wanted))
    ideal = np.concatenate([[np.nan], np.cumsum(discount)])[np.minimum(wanted, k)]
    scored = np.where(wanted > 0, 1.0, np.nan)
    return UserMetrics(
        scored * found / k, found / (scored * wanted), dcg(users, ranks, 1, len(wanted), k) / ideal
    )


def ranks_by_score(user: ArrayLike, score: ArrayLike) -> np.ndarray:
    """Return each row's rank from 1 among its user's rows, best score first.

    Of equal scores the earlier row wins, so give rows in ID order and never in label order. NaN comes last.

    >>> ranks_by_score(user=[0, 0, 1, 0], score=[0.2, 0.9, 0.1, 0.2]).tolist()
    [2, 1, 1, 3]
    """
    users = np.asarray(user, dtype=np.int64)
    order = np.lexsort((-np.asarray(score, dtype=np.float64), users))
    sizes = np.bincount(users)
    ranks = np.empty(len(users), dtype=np.int64)
    ranks[order] = np.arange(1, len(users) + 1) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return ranks


def metrics_of_scores(
    user: ArrayLike, score: ArrayLike, label: ArrayLike, k: int, positives: ArrayLike | None = None
) -> UserMetrics:
    """Score the order that `score` gives to labelled candidates.

    Without `positives`, the denominator is each user's positives among these rows.

    >>> rows = dict(user=[0, 0, 0], score=[0.9, 0.5, 0.1], label=[1, 0, 1])
    >>> metrics_of_scores(**rows, k=2).recall.tolist()
    [0.5]
    >>> metrics_of_scores(**rows, k=2, positives=[4]).recall.tolist()  # two were never retrieved
    [0.25]
    """
    users, hit = np.asarray(user, dtype=np.int64), np.asarray(label) > 0
    if positives is None:
        positives = np.bincount(users, weights=hit)
    return metrics_of_hits(users[hit], ranks_by_score(users, score)[hit], positives, k)
