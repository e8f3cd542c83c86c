"""How many days an experiment is likely to need."""

from typing import NamedTuple

import numpy as np

from recsys_dagster.experiments.analysis import error_of
from recsys_dagster.experiments.daily_reading import critical_value
from recsys_dagster.experiments.lift import FEWEST_CONTRIBUTORS
from recsys_dagster.experiments.metrics import METRICS, Figures, Metric
from recsys_dagster.experiments.verdict import FEWEST_DAYS
from recsys_dagster.project.experiment import Experiment

POWER = 0.8
MOST_DAYS = 365
DAYS = np.arange(FEWEST_DAYS, MOST_DAYS + 1)


class Plan(NamedTuple):
    """What it takes to settle one metric. The figures are NaN where the past holds too little."""

    metric: str
    sought: float
    """The primary's smallest gain, or a guardrail's tolerance."""
    days: float
    """Infinite if a year is not enough."""
    within_four_weeks: float
    """The smallest change that 28 days can settle."""


def plan(experiment: Experiment, earlier: Figures, later: Figures, period: int) -> list[Plan]:
    """Return the days until each deciding metric is settled four times in five.

    The primary must show `smallest_gain`, and an unchanged guardrail must clear its tolerance. The figures
    are those of two consecutive periods of `period` days.
    """
    from scipy.special import ndtri

    control, *treatments = (arm.share for arm in experiment.arms)
    plans = []
    for name, sought in {experiment.primary: experiment.smallest_gain, **experiment.guardrails}.items():
        variance = _relative_variance(METRICS[name], earlier, later, period)
        error = np.sqrt(variance * (1 / control + 1 / min(treatments)))
        settled = (critical_value(error_of(experiment, name), DAYS) + ndtri(POWER)) * error
        days = np.nan if np.isnan(error).any() else min(DAYS[settled <= sought], default=np.inf)
        plans.append(Plan(name, sought, float(days), float(settled[28 - FEWEST_DAYS])))
    return plans


def _relative_variance(metric: Metric, earlier: Figures, later: Figures, period: int) -> np.ndarray:
    """Return the squared relative error of the metric over all users after each of DAYS, with CUPED.

    What two periods share is the users' lasting differences. The rest is noise, which more days average out.
    """
    totals = [metric.totals(figures) for figures in (earlier, later)]
    (_, before), (level, during) = (one.linearised() for one in totals)
    if np.count_nonzero(totals[1].numerator) < FEWEST_CONTRIBUTORS or np.isnan(level):
        return np.full(len(DAYS), np.nan)
    spreads = before.std() * during.std()
    correlation = max((before * during).mean() / spreads, 0) if spreads else 0
    lasting = correlation * (1 - correlation)  # less what the period before predicts
    noise = (1 - correlation) * (period / DAYS if metric.accumulates else np.ones(len(DAYS)))
    return (lasting + noise) * during.var() / level**2 / len(during)
