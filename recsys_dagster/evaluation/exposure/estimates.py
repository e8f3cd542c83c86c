"""Clipped, self-normalised inverse-propensity estimates of how well lists hold what users want."""

from typing import NamedTuple

import numpy as np

from recsys_dagster.evaluation.experiments.lift import Totals


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def self_normalised(user: np.ndarray, credit: np.ndarray, weight: np.ndarray) -> Estimate:
    """Return the weighted mean of the `credit` that a list earns for each view, with a 95% interval.

    A view at a position examined one time in four stands for four titles that the user would have viewed.
    Weights of 1 give the naive estimate. Users are numbered from 0, and are the unit of the interval.

    >>> self_normalised(np.array([0, 1]), credit=np.array([1, 0]), weight=np.array([1, 4])).value
    0.2
    """
    from scipy.special import stdtrit

    totals = Totals(np.bincount(user, weight * credit), np.bincount(user, weight))
    value, pulls = totals.of(totals.denominator > 0).linearised()
    if len(pulls) < 2:
        return Estimate(value, 0.0, 1.0)
    margin = float(stdtrit(len(pulls) - 1, 0.975) * pulls.std(ddof=1) / np.sqrt(len(pulls)))
    return Estimate(value, max(value - margin, 0.0), min(value + margin, 1.0))


def credits(rank: np.ndarray, k: int) -> dict[str, np.ndarray]:
    """Return what a list earns for a wanted title at `rank`, by metric. Rank 0 means not listed.

    >>> credits(np.array([1, 3, 0, 11]), k=10)["dcg@10"].tolist()
    [1.0, 0.5, 0.0, 0.0]
    """
    listed = (rank >= 1) & (rank <= k)
    return {f"recall@{k}": listed * 1.0, f"dcg@{k}": listed / np.log2(np.maximum(rank, 1) + 1)}


def effective_sample_size(weight: np.ndarray) -> float:
    """Return how many equally weighted views would be as informative (Kish's formula).

    >>> effective_sample_size(np.array([1, 1, 4]))
    2.0
    """
    return float(weight.sum() ** 2 / (weight**2).sum()) if len(weight) else 0.0
