"""Read who is in an experiment, and what they did, from the serving log and the sources."""

from datetime import date, timedelta

import numpy as np
import pyarrow.compute as pc

from recsys_dagster.experiments.duration import Plan, plan
from recsys_dagster.experiments.metrics import RETENTION_DAYS, Figures, Participants
from recsys_dagster.packaged import query
from recsys_dagster.project import Project
from recsys_dagster.project.experiment import EVENT_KEYS, Experiment
from recsys_dagster.sources.as_of import define_as_of
from recsys_dagster.sources.grades import define_graded_views
from recsys_dagster.store import (
    Connection,
    Store,
    fetch_value,
)
from recsys_dagster.store.serving_log import define_serving_log

DAY = timedelta(days=1)


def period_before(project: Project) -> int:
    """Return the days before the start that CUPED draws on."""
    return max(14, 4 * project.horizon_days)


def read_participants(
    db: Connection, project: Project, store: Store, experiment: Experiment, through: date
) -> tuple[Participants, int]:
    """Return the users as assigned, and for how many days up to `through` the experiment has been served."""
    eve = experiment.start - DAY
    define_serving_log(db, store, before=project.end_of(through))
    _define_participants(db, project, experiment, query("experiments/participants"), name=experiment.name)
    began = fetch_value(db, "select min(entered) from participants")
    before = _figures(db, experiment, eve, period_before(project))
    during = _figures(db, experiment, through, (through - eve).days, since_entry=True)

    define_as_of(db, project, min(eve, through))
    arms = [arm.name for arm in experiment.arms]
    traits = db.sql(
        query("experiments/traits"), params={"start": experiment.start, "arms": arms}
    ).to_arrow_table()
    segments = {
        value: pc.equal(trait, value).fill_null(False).to_numpy()
        for trait in traits.drop_columns("arm").columns
        if len(values := trait.unique().drop_null()) > 1
        for value in sorted(values.to_pylist())
    }
    # Who views after the start depends on the arm. Who viewed before it, and who comes to see a list, does not.
    present = {"with a view before the start": before["views"] > 0}
    if project.impressions:
        shown = query("experiments/shown_since_entry")
        present["with an impression since the start"] = db.sql(shown).to_arrow_table()[0].to_numpy()
    users = Participants(traits["arm"].to_numpy().astype(np.intp), during, before, segments, present)
    return users, (through - began).days + 1 if began else 0


def read_plan(db: Connection, project: Project, experiment: Experiment, through: date) -> list[Plan]:
    """Predict the days needed from the last two periods that end by `through` and before the start."""
    last = min(through, experiment.start - DAY)
    first = fetch_value(db, "select min(known_on) from views") or last
    if EVENT_KEYS.keys() & {experiment.primary, *experiment.guardrails}:
        first = max(first, fetch_value(db, "select min(known_on) from events") or last)
    period = max(min(period_before(project), ((last - first).days + 1) // 2), 0)
    recent = (
        "select distinct user_id, null::date as entered from views where known_on between $first and $last"
    )
    _define_participants(db, project, experiment, recent, first=last - (2 * period - 1) * DAY, last=last)
    earlier, later = (_figures(db, experiment, end, period) for end in (last - period * DAY, last))
    return plan(experiment, earlier, later, period)


def _define_participants(
    db: Connection, project: Project, experiment: Experiment, sql: str, **parameters: object
) -> None:
    db.execute(f"create or replace temp table participants as {sql}", parameters)
    define_graded_views(db, project)
    if not experiment.events:
        db.execute(f"create or replace temp view events as {query('experiments/no_events')}")


def _figures(
    db: Connection, experiment: Experiment, last: date, days: int, since_entry: bool = False
) -> Figures:
    parameters = {
        "first": last - (days - 1) * DAY,
        "last": last,
        "since_entry": since_entry,
        "retained_since": last - (RETENTION_DAYS - 1) * DAY,
        "retention_is_reported": bool(experiment.events and experiment.events.retained),
    }
    return db.execute(query("experiments/figures"), parameters).fetchnumpy()
