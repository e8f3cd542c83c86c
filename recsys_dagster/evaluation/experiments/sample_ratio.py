"""Whether the arms hold the shares of users that they were given."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from recsys_dagster.evaluation.experiments.daily_reading import error_for_day

# A false alarm throws a whole test away, so this is stricter than the error of a metric.
SAMPLE_RATIO_ALPHA = 0.01


class SampleRatio(NamedTuple):
    counted: str
    """Which users were counted."""
    users: list[int]
    expected: list[float]
    p_value: float
    broken: bool


def sample_ratios(counts: Mapping[str, np.ndarray], shares: Sequence[float], day: int) -> list[SampleRatio]:
    """Test each count of users by arm against `shares`. The error holds over all counts and all days.

    Each arm is tested against the rest with an exact binomial test, which stays right for a tiny arm.

    >>> [check.broken for check in sample_ratios({"a": [5030, 4970], "b": [5000, 4500]}, [0.5, 0.5], day=7)]
    [False, True]
    """
    from scipy.special import bdtr

    proportions = np.divide(shares, sum(shares))
    tests = len(shares) if len(shares) > 2 else 1  # of two arms, each is the other's rest
    threshold = error_for_day(SAMPLE_RATIO_ALPHA / len(counts), day)
    checks = []
    for counted, by_arm in counts.items():
        users, total = np.asarray(by_arm), int(np.sum(by_arm))
        tails = np.minimum(bdtr(users, total, proportions), bdtr(total - users, total, 1 - proportions))
        p_value = min(float(2 * tests * tails.min()), 1.0)
        expected = (total * proportions).tolist()
        checks.append(SampleRatio(counted, users.tolist(), expected, p_value, bool(p_value < threshold)))
    return checks
