"""Error rates that hold however many days a test is read.

The same users add to their totals every day, so successive readings are not the independent samples that
mixture tests assume. Spending a fixed error over the days needs no such assumption (it is Boole's
inequality), and costs about as much width.
"""

import numpy as np
from numpy.typing import ArrayLike

ALPHA = 0.05
HALF_SPENT_BY_DAY = 14


def error_for_day(alpha: float, day: ArrayLike) -> np.ndarray:
    """Return the part of `alpha` that the reading of `day`, from 1, may spend. All parts add up to `alpha`.

    >>> round(float(error_for_day(0.05, range(1, 15)).sum()), 6)
    0.025
    """
    shifted = np.asarray(day) + HALF_SPENT_BY_DAY
    return alpha * HALF_SPENT_BY_DAY / (shifted * (shifted - 1))


def critical_value(alpha: float, day: ArrayLike, degrees_of_freedom: float = np.inf) -> np.ndarray:
    """Return the standard errors on each side of an interval that holds on all days at once.

    >>> critical_value(0.05, [7, 14, 28]).round(2).tolist()
    [3.14, 3.31, 3.54]
    """
    from scipy.special import stdtrit

    return -stdtrit(degrees_of_freedom, error_for_day(alpha, day) / 2)
