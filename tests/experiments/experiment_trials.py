"""Experiments with a planted truth, read every day by the product's own analysis."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

import duckdb
import numpy as np

from recsys_dagster.experiments.analysis import Reading, read_experiment
from recsys_dagster.experiments.assignment import arm_of
from recsys_dagster.experiments.duration import plan
from recsys_dagster.experiments.metrics import RETENTION_DAYS, Figures, Participants
from recsys_dagster.experiments.verdict import decide
from recsys_dagster.onboarding.simulation.engagement import engagement
from recsys_dagster.onboarding.simulation.service import DEVICES
from recsys_dagster.project.experiment import Experiment

PERIOD_BEFORE = 14
HARMED_SEGMENT = DEVICES[1]


@dataclass(frozen=True)
class Scenario:
    """What the second arm does. Effects are relative."""

    starts: float = 0
    minutes_per_start: float = 0
    starts_in_segment: float | None = None
    """Replaces `starts` for the users of HARMED_SEGMENT."""
    lost_users: float = 0
    """The share of its users who are missing from the logs."""
    share: float = 0.5
    users: int = 6_000
    days: int = 21

    @property
    def truth(self) -> dict[str, float]:
        """The true change of each metric that the scenario fixes."""
        rates = {"reach": 0.0, "drop_off": 0.0}
        if self.starts_in_segment is not None:
            return rates
        counts = dict.fromkeys(["views", "starts", "purchases"], self.starts)
        return rates | counts | {"watch_time": (1 + self.starts) * (1 + self.minutes_per_start) - 1}


class Outcome(NamedTuple):
    verdict: str
    """The first that is not "keep running"."""
    decided_on: int | None
    ever_ship: bool
    covered: dict[str, bool]
    """For each metric, whether its interval held the truth on every day."""
    worse_segments: set[str]
    broken_ratio: bool
    found_on: int | None
    """The first day on which the primary metric was clearly better."""


class Trial:
    """One seeded experiment. Users differ widely and lastingly, some join late, and days differ too."""

    def __init__(self, scenario: Scenario, seed: int) -> None:
        self.scenario, self._random = scenario, np.random.default_rng(seed)
        self.experiment = _experiment(f"trial {seed}", scenario.share)
        random, users = self._random, scenario.users
        assigned = f"select {arm_of(self.experiment)} = 'new' as treated from ids"
        with duckdb.connect() as db:
            db.execute("create table ids as select range::varchar as user_id from range(?)", [users])
            self._treated = db.execute(assigned).fetchnumpy()["treated"]
        self._appetite = 0.5 * random.lognormal(sigma=0.8, size=users)
        self._patience = random.beta(5, 2, users)
        self._device = random.integers(len(DEVICES), size=users)
        self._joined = np.where(random.random(users) < 0.1, random.integers(1, scenario.days + 1, users), 0)
        self._earlier, self._before = (
            self._figures(self._appetite * PERIOD_BEFORE * (self._joined == 0)) for _ in range(2)
        )

    def days_needed(self) -> float:
        """Return the days that the product predicts for the primary metric."""
        return plan(self.experiment, self._earlier, self._before, PERIOD_BEFORE)[0].days

    def outcome(self) -> Outcome:
        """Read every day, as an impatient team would."""
        readings, truth = list(self.readings()), self.scenario.truth
        words = [decide(self.experiment, reading).word for reading in readings]
        decided = next((day for day, word in enumerate(words, 1) if word != "keep running"), None)
        findings = [finding for reading in readings for finding in reading.overall]
        return Outcome(
            verdict=words[decided - 1] if decided else "keep running",
            decided_on=decided,
            ever_ship="ship" in words,
            covered={
                metric: all(
                    one.lift.low <= change <= one.lift.high for one in findings if one.metric == metric
                )
                for metric, change in truth.items()
            },
            worse_segments={one.segment for reading in readings for one in reading.worse_segments},
            broken_ratio=any(check.broken for reading in readings for check in reading.sample_ratios),
            found_on=next((one.day for one in readings if one.overall[0].status == "better"), None),
        )

    def readings(self) -> Iterator[Reading]:
        """Play the days, and yield the reading at the end of each."""
        scenario, treated, random = self.scenario, self._treated, self._random
        effect = np.full(scenario.users, scenario.starts, dtype=float)
        if scenario.starts_in_segment is not None:
            effect[self._device == DEVICES.index(HARMED_SEGMENT)] = scenario.starts_in_segment
        logged = ~(treated & (random.random(scenario.users) < scenario.lost_users))
        active = self._before["views"] > np.median(self._before["views"])
        segments = {name: self._device == index for index, name in enumerate(DEVICES)}
        segments |= {"active": active, "occasional": ~active}
        totals: dict[str, np.ndarray] = dict.fromkeys(self._before, np.zeros(scenario.users))
        last_seen = np.full(scenario.users, -np.inf)
        for day in range(1, scenario.days + 1):
            busyness = random.lognormal(sigma=0.15) * (self._joined <= day)
            today = self._figures(self._appetite * busyness * (1 + effect * treated))
            today["watch_time"] *= 1 + scenario.minutes_per_start * treated
            totals = {name: total + today[name] for name, total in totals.items()}
            last_seen[today["starts"] > 0] = day
            totals["retained"] = 1.0 * (last_seen > day - RETENTION_DAYS)
            kept = np.flatnonzero(logged & (self._joined <= day))
            periods = [_of(figures, kept) for figures in (totals, self._before, segments)]
            yield read_experiment(self.experiment, Participants(treated[kept].astype(int), *periods), day)

    def _figures(self, expected_starts: np.ndarray) -> dict[str, np.ndarray]:
        figures = engagement(self._random.poisson(expected_starts), self._patience, self._random)
        return figures | {"views": figures["reached"], "retained": 1.0 * (figures["starts"] > 0)}


def _of(figures: Figures, users: np.ndarray) -> Figures:
    return {name: values[users] for name, values in figures.items()}


def _experiment(name: str, share: float) -> Experiment:
    figures = {name: name for name in ("starts", "reached", "watch_time", "drop_offs", "purchases")}
    keys = {
        "name": name,
        "start": date(2025, 1, 1),
        "primary": "starts",
        "smallest_gain": 0.05,
        "guardrails": {"watch_time": 0.05},
        "arms": [
            {"name": "control", "share": 1 - share, "system": "popularity"},
            {"name": "new", "share": share, "system": "ranker"},
        ],
        "events": {"path": "unread", "user": "user", "time": "date", **figures},
    }
    return Experiment.model_validate(keys)
