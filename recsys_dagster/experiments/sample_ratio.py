"""Whether the arms hold the shares of users that they were given.

Each new user is a fresh draw, so a mixture likelihood ratio (a sequential test) may be read after every
one. Its bar does not rise with the days: counts that were broken once cannot pass later by waiting.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

# A false alarm throws a whole test away, so this is stricter than the error of a metric.
SAMPLE_RATIO_ALPHA = 0.01
# The mixture's weight, in users. It is most alert to a share that is off by about five points.
PRIOR_USERS = 100


class SampleRatio(NamedTuple):
    counted: str
    """Which users were counted."""
    users: list[int]
    expected: list[float]
    p_value: float
    """Valid however often it is read, and corrected for the number of counts."""
    broken: bool


def sample_ratios(counts: Mapping[str, np.ndarray], shares: Sequence[float]) -> list[SampleRatio]:
    """Test each count of users by arm against `shares`.

    >>> [check.broken for check in sample_ratios({"a": [5030, 4970], "b": [5000, 4500]}, [0.5, 0.5])]
    [False, True]
    """
    from scipy.special import gammaln

    proportions = np.divide(shares, sum(shares))
    prior = PRIOR_USERS * proportions
    checks = []
    for counted, by_arm in counts.items():
        users, total = np.asarray(by_arm), np.sum(by_arm)
        # The log likelihoods of these draws under the Dirichlet mixture, and under the shares.
        mixed = (gammaln(prior + users) - gammaln(prior)).sum()
        mixed -= gammaln(PRIOR_USERS + total) - gammaln(PRIOR_USERS)
        as_given = (users * np.log(proportions)).sum()
        p_value = min(len(counts) * float(np.exp(as_given - mixed)), 1.0)
        expected = (total * proportions).tolist()
        checks.append(SampleRatio(counted, users.tolist(), expected, p_value, p_value < SAMPLE_RATIO_ALPHA))
    return checks
