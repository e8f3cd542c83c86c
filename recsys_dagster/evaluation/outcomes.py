"""What users went on to view after the cutoff: the positives that lists are scored against."""

from datetime import date

from recsys_dagster.dataset.window import WindowState, older_data, window_of
from recsys_dagster.packaged import query
from recsys_dagster.project import Project
from recsys_dagster.sources.as_of import define_as_of
from recsys_dagster.sources.grades import define_graded_views
from recsys_dagster.sources.results import ViewLog
from recsys_dagster.store import (
    Connection,
    Table,
    create,
    fetch_value,
)

NO_SERIES = "select null::text as item_id, null::text as series where false"


class Outcomes(Table):
    window: WindowState


def define_series_of(db: Connection, project: Project, cutoff: date) -> None:
    """Define `series_of(item_id, series)`. An item that it lacks is a title of its own."""
    has_series = project.items is not None and project.items.series is not None
    if has_series:
        define_as_of(db, project, cutoff)
    db.execute(f"create temp view series_of as {query('evaluation/series_of') if has_series else NO_SERIES}")


def write_outcomes(db: Connection, project: Project, cutoff: date, views: ViewLog) -> Outcomes:
    window, warning = window_of(project, cutoff, views), older_data(cutoff, views)
    define_series_of(db, project, cutoff)
    define_graded_views(db, project)
    repeats = project.ranking.repeats
    create(db, "outcomes", "evaluation/outcomes", cutoff=cutoff, has_closed=window != "open", repeats=repeats)
    viewers = None if window == "open" else fetch_value(db, "select count(distinct user_id) from outcomes")
    return Outcomes(window=window, figures={"viewers": viewers}, notes=[warning] if warning else [])
