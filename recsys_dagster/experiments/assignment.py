"""Which arm a user is in, and the record that keeps it from changing."""

import json
from datetime import datetime
from itertools import accumulate
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from recsys_dagster.digests import digest
from recsys_dagster.errors import UserError
from recsys_dagster.project import Project
from recsys_dagster.project.days import date_at
from recsys_dagster.project.experiment import Experiment
from recsys_dagster.store import Store, literal
from recsys_dagster.store.records import append_record, record_files

KIND = "experiments"


def draw(salt: str) -> str:
    """Return SQL for a number in [0, 1) that depends only on `salt` and `user_id`.

    It is the first four bytes of SHA-256("salt:user_id"), so any service can work it out too.
    """
    return f"(('0x' || left(sha256({literal(f'{salt}:')} || user_id), 8))::uinteger / 4294967296)"


def arm_of(experiment: Experiment) -> str:
    """Return SQL for the name of the arm of `user_id`, which is NULL outside the arms' shares."""
    bounds = list(accumulate(arm.share for arm in experiment.arms))
    names = ", ".join(literal(arm.name) for arm in experiment.arms)
    passed = " + ".join(f"(drawn >= {bound!r}::double)::integer" for bound in bounds)
    return f"[{names}][list_transform([{draw(experiment.name)}], lambda drawn: 1 + {passed})[1]]"


def running(project: Project, served_from: datetime) -> Experiment | None:
    """Return the experiment that applies to lists served from that instant."""
    experiment = project.experiment
    return experiment if experiment and date_at(served_from, project.timezone) >= experiment.start else None


def design(experiment: Experiment) -> dict[str, Any]:
    """Return what decides who sees which lists. None of it may change once a user has seen them."""
    return {
        "start": experiment.start.isoformat(),
        "arms": [arm.name for arm in experiment.arms],
        "shares": [arm.share for arm in experiment.arms],
        "systems": [arm.system or "a file" for arm in experiment.arms],
    }


def design_digest(experiment: Experiment) -> str:
    return digest([experiment.name, design(experiment)])


def goals(experiment: Experiment) -> dict[str, Any]:
    """Return what the verdict rests on."""
    return experiment.model_dump(include={"primary", "smallest_gain", "guardrails"})


def recorded(store: Store, experiment: Experiment) -> dict[str, Any] | None:
    """Return the design and goals with which an experiment of this name was first published."""
    rows = (row for file in record_files(store, KIND) for row in pq.read_table(file).to_pylist())
    return next((json.loads(row["definition"]) for row in rows if row["name"] == experiment.name), None)


def refuse_edits(store: Store, experiment: Experiment) -> None:
    """Raise if the experiment is running under another design."""
    began = recorded(store, experiment)
    for key, value in design(experiment).items():
        if began and began[key] != value:
            raise UserError(
                f"The experiment {experiment.name!r} is running, so its {key} cannot change from {began[key]} "
                f"to {value}: users' outcomes would no longer belong to one arm over one period, and the arms "
                "could not be compared. Restore [experiment], or give it a new name and start to begin afresh."
            )


def record_experiment(project: Project, store: Store, served_from: datetime) -> None:
    """Keep the definition of an experiment whose lists are about to be published for the first time."""
    if experiment := running(project, served_from):
        refuse_edits(store, experiment)
        if not recorded(store, experiment):
            definition = json.dumps(design(experiment) | goals(experiment))
            append_record(store, KIND, pa.table({"name": [experiment.name], "definition": [definition]}))
