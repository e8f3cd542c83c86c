"""The `experiment_report` table: each metric of each arm, and the verdict."""

import math
from datetime import date
from typing import Any

import pyarrow as pa

from recsys_dagster.experiments.analysis import Finding, Reading, read_experiment
from recsys_dagster.experiments.assignment import goals, recorded, refuse_edits
from recsys_dagster.experiments.duration import Plan
from recsys_dagster.experiments.participants import read_participants, read_plan
from recsys_dagster.experiments.sample_ratio import SampleRatio
from recsys_dagster.experiments.verdict import Verdict, decide
from recsys_dagster.project import Project
from recsys_dagster.project.experiment import Arm, Experiment
from recsys_dagster.store import (
    Check,
    Connection,
    Store,
    Table,
    append,
    fetch_value,
)

FINDINGS = pa.schema(
    dict.fromkeys(["experiment", "verdict", "arm", "segment", "metric", "role", "status"], pa.string())
    | dict.fromkeys(["control", "treated", "change", "low", "high", "variance_removed"], pa.float64())
    | {"users": pa.int64(), "day": pa.int64(), "reason": pa.string()}
)


class ExperimentReport(Table):
    experiment: str
    verdict: str
    reason: str
    day: int
    arms: list[Arm]
    tolerances: dict[str, float]
    plans: list[Plan]
    sample_ratios: list[SampleRatio]


def write_experiment_report(db: Connection, project: Project, store: Store, cutoff: date) -> ExperimentReport:
    experiment = project.experiment
    assert experiment
    refuse_edits(store, experiment)
    # Days that the logs do not reach yet must not pass for days on which nobody came.
    logs = ["views", "events"] if experiment.events else ["views"]
    lasts = {log: fetch_value(db, f"select max(known_on) from {log}") or cutoff for log in logs}
    through, shortest = min((last, log) for log, last in lasts.items())
    plans = read_plan(db, project, experiment, through)
    users, day = read_participants(db, project, store, experiment, through)
    reading = read_experiment(experiment, users, max(day, 1))
    verdict = decide(experiment, reading) if day else _not_begun(cutoff, experiment, plans)
    shared: dict[str, Any] = {
        "experiment": experiment.name,
        "verdict": verdict.word,
        "reason": verdict.reason,
        "day": day,
    }
    rows = [shared | _row(finding) for finding in (*reading.overall, *reading.segments)]
    append(db, "experiment_report", pa.Table.from_pylist(rows, FINDINGS))
    notes = [f"The experiment is read through {through}, the last date in {shortest}."] * (through < cutoff)
    notes.append(f"Experiment {experiment.name}: {verdict.word}. {verdict.reason}")
    began = recorded(store, experiment)
    if day and began and (edited := [key for key, value in goals(experiment).items() if began[key] != value]):
        was = ", ".join(f"{key} was {began[key]}" for key in edited)
        notes.append(
            f"The experiment's goals were edited after it began ({was}). "
            "Goals chosen after a look at the results void the stated error rates."
        )
    return ExperimentReport(
        **shared,
        arms=list(experiment.arms),
        tolerances=dict(experiment.guardrails.items()),
        plans=plans,
        sample_ratios=reading.sample_ratios,
        figures={"day": day, "users": len(users.arm)},
        notes=notes,
        problems={check: complaint or None for check, complaint in _complaints(reading).items()},
    )


def _not_begun(cutoff: date, experiment: Experiment, plans: list[Plan]) -> Verdict:
    state = (
        f"It starts on {experiment.start}."
        if cutoff < experiment.start
        else f"It was due on {experiment.start}, but the logs reach no day on which its lists were published."
    )
    primary, *guardrails = plans
    needs = [f"Finding a gain of {primary.sought:.1%} in {primary.metric} {_takes(primary)}."]
    needs += [
        f"Showing that an unchanged {one.metric} is within {one.sought:.1%} {_takes(one)}."
        for one in guardrails
        if one.days > primary.days
    ]
    return Verdict("keep running", " ".join([state, *needs]))


def _takes(one: Plan) -> str:
    if math.isnan(one.days):
        return "takes an unknown time: the logs hold too little to say"
    if math.isinf(one.days):
        return f"would take over a year; four weeks can settle {one.within_four_weeks:.1%}"
    return f"is likely to take {one.days:.0f} days"


def _row(finding: Finding) -> dict[str, object]:
    known = {name: value for name, value in finding.lift._asdict().items() if math.isfinite(value)}
    return finding._asdict() | known


def _complaints(reading: Reading) -> dict[str, str]:
    broken = [one for one in reading.overall if one.status == "broken"]
    return {
        "sample_ratio": "; ".join(
            f"the users {check.counted} split {check.users}"
            for check in reading.sample_ratios
            if check.broken
        ),
        "guardrails": "; ".join(f"{one.arm} breaks {one.metric}" for one in broken),
        "segments": "; ".join(
            f"{one.arm} has worse {one.metric} for {one.segment}" for one in reading.worse_segments
        ),
    }


CHECKS = [
    Check(name, description, on_failure="warn")
    for name, description in {
        "sample_ratio": "The arms hold the shares of users that they were given.",
        "guardrails": "No arm has broken a guardrail.",
        "segments": "No segment of users is clearly worse off in any arm.",
    }.items()
]
