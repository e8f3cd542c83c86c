"""Candidate recall, when only the candidates and a random sample of the rest are labelled."""

import numpy as np

from recsys_dagster.statistics.intervals import RESAMPLES, Interval


def estimate_recall(
    found: np.ndarray, outside: np.ndarray, sampled: np.ndarray, hits: np.ndarray
) -> Interval:
    """Return the share of all positives that were retrieved, with a 95% interval.

    Each user has `found` positives among their candidates and `outside` other items, of which `sampled`
    were labelled and `hits` were positive. Users are resampled. A sample with no hit does not show that
    nothing was missed, so half a hit is added (Jeffreys' prior), and the estimate is never 1.

    Ten users have 20 positives each, and a tenth of their other 600 items look positive too:

    >>> round(estimate_recall(*(np.full(10, n) for n in (20, 600, 20, 2))).mean, 2)
    0.25
    """
    weight = outside / sampled
    missed = hits * weight
    estimate = found.sum() / (found.sum() + missed.sum() + 0.5 * weight.mean())

    random = np.random.default_rng(0)
    drawn = random.integers(len(found), size=(RESAMPLES, len(found)))
    prior = random.gamma(0.5, size=RESAMPLES) * weight.mean()
    retrieved = found[drawn].sum(axis=1)
    low, high = np.quantile(retrieved / (retrieved + missed[drawn].sum(axis=1) + prior), [0.025, 0.975])
    if len(found) < 2:
        low, high = 0, 1
    return Interval(float(estimate), float(low), float(high), len(found))
