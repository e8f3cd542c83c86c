"""The metrics of an experiment, and the users' figures that they are made of."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from recsys_dagster.experiments.lift import Lift, Totals
from recsys_dagster.project.experiment import Experiment

Figures = Mapping[str, np.ndarray]
"""Each figure's total for each user over one period."""

RETENTION_DAYS = 7


class Metric(NamedTuple):
    meaning: str
    numerator: str
    denominator: str | None = None
    """Without one, the metric is a mean over users."""
    lower_is_better: bool = False
    accumulates: bool = True
    """Whether more days add to a user's figure, and so steady it."""

    def totals(self, figures: Figures) -> Totals:
        numerator = figures[self.numerator]
        return Totals(numerator, figures[self.denominator] if self.denominator else np.ones(len(numerator)))

    def gain(self, lift: Lift) -> tuple[float, float, float]:
        """Return the change and its bounds, signed so that more is better."""
        if self.lower_is_better:
            return -lift.change, -lift.high, -lift.low
        return lift.change, lift.low, lift.high


METRICS = {
    "views": Metric("Titles viewed per user, each once a day", "views"),
    "starts": Metric("Starts per user", "starts"),
    "reach": Metric("Share of starts that reached 25%", "reached", "starts"),
    "watch_time": Metric("Watch time per user", "watch_time"),
    "drop_off": Metric("Share of starts that were abandoned", "drop_offs", "starts", lower_is_better=True),
    "retention": Metric(
        f"Share of users still there in the last {RETENTION_DAYS} days", "retained", accumulates=False
    ),
    "purchases": Metric("Purchases per user", "purchases"),
}


def measurable(experiment: Experiment) -> list[str]:
    """Return the metrics that the sources can give: the primary, the guardrails, then the others."""
    names = dict.fromkeys([experiment.primary, *experiment.guardrails, *METRICS])
    return [name for name in names if not experiment.unmapped(name)]


@dataclass(frozen=True)
class Participants:
    """Every assigned user, whether or not they came. All arrays hold the users in one order."""

    arm: np.ndarray
    """The place of each user's arm in the project file; 0 is the control."""
    during: Figures
    before: Figures
    segments: Mapping[str, np.ndarray] = field(default_factory=dict)
    """Who belongs to each segment, by traits from before the start."""
    present: Mapping[str, np.ndarray] = field(default_factory=dict)
    """Further sets of users that no arm can have changed, whose sample ratio is checked too."""
