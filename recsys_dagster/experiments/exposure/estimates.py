"""Clipped, self-normalised inverse-propensity estimates of how well lists hold what users want."""

from typing import NamedTuple

import numpy as np

from recsys_dagster.experiments.lift import Totals
from recsys_dagster.statistics.examination import Curve, inverse_weights


class Estimate(NamedTuple):
    value: float
    low: float
    high: float
    effective_views: float
    """How many equally weighted views would be as informative (Kish's effective sample size)."""


def self_normalised(
    user: np.ndarray, position: np.ndarray, credit: np.ndarray, curve: Curve, max_weight: float
) -> Estimate:
    """Return the weighted mean of the `credit` that a list earns for each view, with a 95% interval.

    A view at a position examined one time in four stands for four titles that the user would have viewed.
    The interval holds the noise between users (numbered from 0) and the doubt about the curve.

    >>> curve = Curve(np.array([1, 0.25]), np.array([[1, 0.25]]))
    >>> self_normalised(*np.array([[0, 1], [1, 2], [1, 0]]), curve, max_weight=10).value
    0.2
    """
    from scipy.special import stdtrit

    weight = inverse_weights(curve.examination, position, max_weight)
    totals = Totals(np.bincount(user, weight * credit), np.bincount(user, weight))
    value, pulls = totals.of(totals.denominator > 0).linearised()
    effective = float(weight.sum() ** 2 / (weight**2).sum())
    if len(pulls) < 2:
        return Estimate(value, 0.0, 1.0, effective)

    positions, place = np.unique(position, return_inverse=True)
    others = inverse_weights(curve.redrawn, positions, max_weight)
    by_curve = (others * np.bincount(place, credit)).sum(axis=1) / (others * np.bincount(place)).sum(axis=1)
    margin = float(stdtrit(len(pulls) - 1, 0.975) * np.sqrt(pulls.var(ddof=1) / len(pulls) + by_curve.var()))
    return Estimate(value, max(value - margin, 0.0), min(value + margin, 1.0), effective)


def credits(rank: np.ndarray, k: int) -> dict[str, np.ndarray]:
    """Return what a list earns for a wanted title at `rank`, by metric. Rank 0 means not listed.

    >>> credits(np.array([1, 3, 0, 11]), k=10)["dcg@10"].tolist()
    [1.0, 0.5, 0.0, 0.0]
    """
    listed = (rank >= 1) & (rank <= k)
    return {f"recall@{k}": listed * 1.0, f"dcg@{k}": listed / np.log2(np.maximum(rank, 1) + 1)}
