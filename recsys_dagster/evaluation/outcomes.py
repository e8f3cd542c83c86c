"""What users went on to view after the cutoff: the positives that lists are scored against."""

from datetime import date

from recsys_dagster.evaluation.window import current_window, older_data
from recsys_dagster.packaged import query
from recsys_dagster.project import Project
from recsys_dagster.sources.as_of import define_as_of
from recsys_dagster.store import Build, Connection

NO_SERIES = "select null::text as item_id, null::text as series where false"


def define_series_of(db: Connection, project: Project, cutoff: date) -> None:
    """Define `series_of(item_id, series)`. An item that it lacks is a title of its own."""
    has_series = project.items is not None and project.items.series is not None
    if has_series:
        define_as_of(db, project, cutoff)
    db.execute(f"create temp view series_of as {query('evaluation/series_of') if has_series else NO_SERIES}")


def write_outcomes(build: Build) -> None:
    window = build.about.facts["window"] = current_window(build)
    define_series_of(build.db, build.project, build.cutoff)
    build.create("outcomes", "evaluation/outcomes", cutoff=build.cutoff, has_closed=window != "open")
    if window != "open":
        build.figures(viewers=build.value("select count(distinct user_id) from outcomes"))
    if warning := older_data(build):
        build.note(warning)
