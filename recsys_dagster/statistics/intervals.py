"""Seeded bootstrap intervals for means over users, and for paired differences."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

RESAMPLES = 1000
# More users than this are dealt at random into this many groups, and the groups are resampled.
# A mean's spread is the same, and the cost no longer grows with the service.
GROUPS = 1000
# Draw no conclusion from fewer: five users who all differ alike give an interval of no width.
FEWEST_USERS = 10
# Below this, a small sample can miss the rare users who differ most, and the interval is then too narrow.
FEW_USERS = 50


class Interval(NamedTuple):
    """A mean and its bounds. With fewer than two users the bounds are infinite: nothing is known."""

    mean: float
    low: float
    high: float
    users: int


def mean_interval(values: ArrayLike, level: float = 0.95, user: ArrayLike | None = None) -> Interval:
    """Return the mean of `values`, less any NaN, with a percentile bootstrap interval.

    Where users have several values, as over several cutoffs, `user` says whose each is: they move together.

    >>> interval = mean_interval([0, 1] * 50)
    >>> interval.mean, round(interval.low, 1), round(interval.high, 1), interval.users
    (0.5, 0.4, 0.6, 100)
    """
    from scipy.special import ndtri, stdtrit

    totals, counts = _per_user(np.asarray(values, dtype=np.float64), user)
    users = len(totals)
    mean = float(totals.sum() / counts.sum()) if users else np.nan
    if users < 2:
        return Interval(mean, -np.inf, np.inf, users)

    random = np.random.default_rng(0)
    groups = min(users, GROUPS)
    group = random.permutation(users) % groups
    drawn = random.integers(groups, size=(RESAMPLES, groups))
    means = np.bincount(group, totals)[drawn].sum(axis=1) / np.bincount(group, counts)[drawn].sum(axis=1)
    tail = (1 + level) / 2
    # The plain percentile interval is too narrow on few users, by about this factor.
    widening = np.sqrt(groups / (groups - 1)) * stdtrit(groups - 1, tail) / ndtri(tail)
    low, high = mean + widening * (np.quantile(means, [1 - tail, tail]) - mean)
    return Interval(mean, float(low), float(high), users)


def paired_interval(
    ours: ArrayLike, theirs: ArrayLike, level: float = 0.95, user: ArrayLike | None = None
) -> Interval:
    """Return the mean of `ours - theirs`, which hold the same users in the same order, with its interval.

    Pairing removes what users differ by anyway, so a small but steady gain is clear:

    >>> theirs = np.linspace(0, 0.9, 30)
    >>> round(paired_interval(theirs + 0.01, theirs).low, 6)
    0.01
    """
    return mean_interval(np.asarray(ours, np.float64) - np.asarray(theirs), level, user)


def standing(gap: Interval) -> Literal["better", "worse", "unclear", "too few"]:
    """Say what a paired difference shows."""
    if gap.users < FEWEST_USERS:
        return "too few"
    return "better" if gap.low > 0 else "worse" if gap.high < 0 else "unclear"


def _per_user(values: np.ndarray, user: ArrayLike | None) -> tuple[np.ndarray, np.ndarray]:
    """Return each user's total and number of values, in an order that the rows' order does not change."""
    known = ~np.isnan(values)
    if user is None:
        return np.sort(values[known]), np.ones(known.sum())
    users = np.asarray(user, dtype=np.int64)[known]
    counts = np.bincount(users)
    return np.bincount(users, values[known])[counts > 0], counts[counts > 0]
