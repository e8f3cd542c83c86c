"""How examination falls with position.

The model: a title is viewed if it is examined, which depends on its position alone, and is relevant, which
does not depend on its position. View rates by position give the curve only where chance set the order.
"""

from typing import NamedTuple

import numpy as np

# With fewer views at the top, the whole curve is uncertain by more than a quarter.
FEWEST_TOP_VIEWS = 50
REDRAWS = 200


class Curve(NamedTuple):
    """Examination at positions 1, 2, ... as a share of the top's."""

    examination: np.ndarray
    redrawn: np.ndarray
    """Other curves that the counts could have given, one a row."""

    def bounds(self) -> np.ndarray:
        """Return the low and the high end of each position's 95% interval."""
        return np.quantile(self.redrawn, [0.025, 0.975], axis=0)


FLAT = Curve(np.ones(1), np.ones((1, 1)))
"""What a naive estimate assumes."""


def inverse_weights(examination: np.ndarray, position: np.ndarray, max_weight: float) -> np.ndarray:
    """Return the clipped inverse of examination at each position. Past its end, a curve stays level.

    >>> inverse_weights(np.array([1, 0.5, 0.01]), position=np.array([2, 3, 9]), max_weight=10).tolist()
    [2.0, 10.0, 10.0]
    """
    return 1 / np.maximum(examination[..., np.minimum(position, examination.shape[-1]) - 1], 1 / max_weight)


def fit_curve(
    surface: np.ndarray, position: np.ndarray, shown: np.ndarray, viewed: np.ndarray
) -> Curve | None:
    """Fit the curve to the counts of each surface (numbered from 0) and position, or return None if too few.

    >>> fit_curve(*np.array([[0, 0, 0], [1, 2, 3], [900, 900, 900], [300, 90, 150]])).examination.tolist()
    [1.0, 0.4, 0.4]
    """
    if viewed[position == 1].sum() < FEWEST_TOP_VIEWS:
        return None
    trials, views = np.zeros((2, surface.max() + 1, position.max()))
    trials[surface, position - 1], views[surface, position - 1] = shown, viewed
    compared = np.flatnonzero((trials * views[:, :1]).any(axis=0))
    if len(compared) < 2:
        return None
    trials, views = trials[:, compared], views[:, compared]
    redrawn = np.random.default_rng(0).gamma(views + 0.5 * (trials > 0), size=(REDRAWS, *views.shape))
    positions = np.arange(compared[-1] + 1)
    fits = np.array(
        [np.interp(positions, compared, _falling_ratios(trials, one)) for one in (views, *redrawn)]
    )
    return Curve(fits[0], fits[1:])


def _falling_ratios(trials: np.ndarray, views: np.ndarray) -> np.ndarray:
    """Return each position's view rate over the top's, made never to rise.

    Surfaces differ in length and in how often anything is viewed, so rates are compared within each,
    by Mantel and Haenszel's ratio.
    """
    from scipy.optimize import isotonic_regression

    both = np.maximum(trials + trials[:, :1], 1)
    here, at_top = (views * trials[:, :1] / both).sum(axis=0), (views[:, :1] * trials / both).sum(axis=0)
    fitted = isotonic_regression(here / at_top, weights=at_top, increasing=False).x
    return fitted / fitted[0]
