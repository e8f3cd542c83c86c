"""The relative change of a metric between arms, with the user as the unit."""

from typing import NamedTuple, Self

import numpy as np

from recsys_dagster.experiments.daily_reading import critical_value

# Below this many users who add to a metric in an arm, the normal approximation is not trusted.
FEWEST_CONTRIBUTORS = 30


class Totals(NamedTuple):
    """A metric's two totals for each user. For a mean per user, every denominator is 1."""

    numerator: np.ndarray
    denominator: np.ndarray

    def of(self, users: np.ndarray) -> Self:
        return type(self)(self.numerator[users], self.denominator[users])

    def linearised(self) -> tuple[float, np.ndarray]:
        """Return the ratio of sums, and each user's pull on it by the delta method.

        The ratio varies as the mean of the pulls does, however a user's own events hang together.

        >>> ratio, pulls = Totals(np.array([1, 2]), np.array([4, 2])).linearised()
        >>> ratio, pulls.round(2).tolist()
        (0.5, [-0.33, 0.33])
        """
        if not (total := self.denominator.sum()):
            return np.nan, np.zeros(len(self.numerator))
        ratio = float(self.numerator.sum() / total)
        return ratio, (self.numerator - ratio * self.denominator) * (len(self.numerator) / total)


class Lift(NamedTuple):
    """An arm's level against the control's. The bounds are infinite while too little is known."""

    control: float
    treated: float
    change: float = np.nan
    low: float = -np.inf
    high: float = np.inf
    variance_removed: float = 0.0
    """The share of the variance that the period before the start explained."""


def lift(during: Totals, before: Totals, treated: np.ndarray, day: int, alpha: float) -> Lift:
    """Compare the users marked `treated` with the rest, at an error of `alpha` over all days' readings.

    Levels are adjusted by CUPED: what the same metric `before` the start predicts is taken out.
    """
    arms = [np.flatnonzero(~treated), np.flatnonzero(treated)]
    sizes = np.array([len(arm) for arm in arms])
    ratios, pulls = zip(*(during.of(arm).linearised() for arm in arms), strict=True)
    contributors = np.count_nonzero(during.numerator) * min(map(len, arms)) / max(len(treated), 1)
    if contributors < FEWEST_CONTRIBUTORS or np.isnan(ratios).any():
        return Lift(*ratios)

    _, covariate = before.linearised()
    offsets = np.array([covariate[arm].mean() for arm in arms])
    centred = [covariate[arm] - offset for arm, offset in zip(arms, offsets, strict=True)]
    xx, xy, yy = (_products(a, b) for a, b in [(centred, centred), (centred, pulls), (pulls, pulls)])
    slope = xy.sum() / xx.sum() if xx.sum() else 0.0
    levels = np.maximum(ratios - slope * offsets, 0)
    residual = np.maximum(yy - 2 * slope * xy + slope**2 * xx, 0)
    # A small arm that happens to lack heavy viewers looks both low and steady, so its own spread
    # is never taken to be below that of both arms.
    variances = np.maximum(residual / (sizes - 1), residual.sum() / (sizes.sum() - 3)) / sizes

    low, high = _ratio_bounds(levels, variances * critical_value(alpha, day, min(map(len, arms)) - 1) ** 2)
    control, level = levels.tolist()
    removed = 1 - residual.sum() / yy.sum() if yy.sum() else 0.0
    return Lift(control, level, level / control - 1 if control else np.inf, low - 1, high - 1, float(removed))


def _products(left: list[np.ndarray] | tuple, right: list[np.ndarray] | tuple) -> np.ndarray:
    """Return each arm's sum of products. BLAS is avoided: its sums vary with threads."""
    return np.array([(a * b).sum() for a, b in zip(left, right, strict=True)])


def _ratio_bounds(levels: np.ndarray, squared_margins: np.ndarray) -> tuple[float, float]:
    """Return Fieller's bounds on the second level over the first: they allow for noise in both."""
    control, treated = levels**2 - squared_margins
    product = levels.prod()
    outer = product + np.sqrt(max(product**2 - control * treated, 0))
    low = treated / outer if treated > 0 and outer else 0.0
    return float(low), float(outer / control) if control > 0 else np.inf
