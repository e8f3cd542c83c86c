"""How examination falls with position.

The model: a title is viewed if it is examined, which depends on its position alone, and is relevant, which
does not depend on its position. View rates by position give the curve only where chance set the order.
"""

from typing import NamedTuple

import numpy as np

# With fewer views at the top, the whole curve is uncertain by more than a quarter.
FEWEST_TOP_VIEWS = 50


class Curve(NamedTuple):
    """Examination at positions 1, 2, ... as a share of the top's, with 95% bounds."""

    examination: np.ndarray
    low: np.ndarray
    high: np.ndarray

    def weights(self, max_weight: float) -> np.ndarray:
        """Return the clipped inverse of examination at each position."""
        return 1 / np.maximum(self.examination, 1 / max_weight)


def fit_curve(
    surface: np.ndarray, position: np.ndarray, shown: np.ndarray, viewed: np.ndarray
) -> Curve | None:
    """Fit the curve to the counts of each surface (numbered from 0) and position, or return None if too few.

    Each position is compared with the top of the same surface, by Mantel and Haenszel's rate ratio, since
    surfaces differ in length and in how often anything is viewed. The fit never rises with position.

    >>> fit_curve(*np.array([[0, 0, 0], [1, 2, 3], [900, 900, 900], [300, 90, 150]])).examination.tolist()
    [1.0, 0.4, 0.4]
    """
    from scipy.optimize import isotonic_regression
    from scipy.special import ndtri

    if viewed[position == 1].sum() < FEWEST_TOP_VIEWS:
        return None
    trials, views = np.zeros((2, surface.max() + 1, position.max()))
    trials[surface, position - 1], views[surface, position - 1] = shown, viewed
    top_trials, top_views = trials[:, :1], views[:, :1]
    both = np.maximum(trials + top_trials, 1)
    here, at_top = (views * top_trials / both).sum(axis=0), (top_views * trials / both).sum(axis=0)
    known = np.flatnonzero(at_top)
    if len(known) < 2:
        return None
    here, at_top = here[known], at_top[known]
    fitted = np.minimum(isotonic_regression(here / at_top, weights=at_top, increasing=False).x, 1)
    fitted[0] = 1
    # The score interval of a rate ratio, which stays sound where a position has no view.
    spread = (trials * top_trials * (views + top_views) / both**2).sum(axis=0)[known] * ndtri(0.975) ** 2
    middle = fitted + spread / (2 * at_top**2)
    margin = np.sqrt(middle**2 - fitted**2)
    middle[0], margin[0] = 1, 0
    positions = np.arange(known[-1] + 1)
    return Curve(*(np.interp(positions, known, line) for line in (fitted, middle - margin, middle + margin)))


def at_positions(by_position: np.ndarray, position: np.ndarray) -> np.ndarray:
    """Look up positions from 1. One below the end of the curve takes its last value."""
    return by_position[np.minimum(position, len(by_position)) - 1]
