"""One day's reading of an experiment."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from recsys_dagster.experiments.daily_reading import ALPHA
from recsys_dagster.experiments.lift import Lift, lift
from recsys_dagster.experiments.metrics import METRICS, Participants, measurable
from recsys_dagster.experiments.sample_ratio import SampleRatio, sample_ratios
from recsys_dagster.project.experiment import Experiment

EVERYONE = "all"

Role = Literal["primary", "guardrail", "other"]
Status = Literal["better", "worse", "too small", "holds", "broken", "unclear"]


class Finding(NamedTuple):
    """One metric of one arm against the control, in one segment."""

    arm: str
    segment: str
    metric: str
    role: Role
    users: int
    lift: Lift
    status: Status


@dataclass(frozen=True)
class Reading:
    day: int
    sample_ratios: list[SampleRatio]
    overall: list[Finding]
    segments: list[Finding]

    @property
    def worse_segments(self) -> list[Finding]:
        return [finding for finding in self.segments if finding.status == "worse"]


def error_of(experiment: Experiment, metric: str) -> float:
    """Return the error of one overall interval. Arms share ALPHA, and so do an arm's guardrails."""
    sharing = len(experiment.guardrails) if metric in experiment.guardrails else 1
    return ALPHA / (len(experiment.arms) - 1) / sharing


def read_experiment(experiment: Experiment, users: Participants, day: int) -> Reading:
    """Compare each arm with the control after `day` days, overall and in each segment."""
    deciding = [experiment.primary, *experiment.guardrails]
    treatments = range(1, len(experiment.arms))
    everyone = np.ones(len(users.arm), dtype=bool)

    def find(arm: int, segment: str, metric: str, alpha: float) -> Finding:
        compared = np.flatnonzero(
            users.segments.get(segment, everyone) & ((users.arm == 0) | (users.arm == arm))
        )
        during, before = (
            METRICS[metric].totals(period).of(compared) for period in (users.during, users.before)
        )
        found = lift(during, before, users.arm[compared] == arm, day, alpha)
        role = _role(experiment, metric)
        status = _status(experiment, metric, role if segment == EVERYONE else "other", found)
        return Finding(experiment.arms[arm].name, segment, metric, role, len(compared), found, status)

    counts = {
        counted: np.bincount(users.arm[among], minlength=len(experiment.arms))
        for counted, among in {"assigned": everyone, **users.present}.items()
    }
    in_segments = [
        (arm, segment, metric) for arm in treatments for segment in users.segments for metric in deciding
    ]
    return Reading(
        day,
        sample_ratios(counts, [arm.share for arm in experiment.arms]),
        [
            find(arm, EVERYONE, metric, error_of(experiment, metric))
            for arm in treatments
            for metric in measurable(experiment)
        ],
        # Bonferroni's correction: segments overlap, and it holds under any dependence.
        [find(*comparison, ALPHA / len(in_segments)) for comparison in in_segments],
    )


def _role(experiment: Experiment, metric: str) -> Role:
    if metric == experiment.primary:
        return "primary"
    return "guardrail" if metric in experiment.guardrails else "other"


def _status(experiment: Experiment, metric: str, role: Role, found: Lift) -> Status:
    gain, low, high = METRICS[metric].gain(found)
    if role == "guardrail":
        tolerance = experiment.guardrails[metric]  # type: ignore[index]
        if low > -tolerance:
            return "holds"
        # Waiting until the whole interval is past the tolerance would keep a harmful arm running for weeks.
        return "broken" if high < 0 and gain < -tolerance else "unclear"
    if low > 0:
        return "better"
    if high < 0:
        return "worse"
    return "too small" if role == "primary" and high < experiment.smallest_gain else "unclear"
