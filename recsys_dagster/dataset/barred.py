"""Which titles a user's own past bars, for queries. `dataset/plays.py` decides the same for the arrays."""

from datetime import date, timedelta

from recsys_dagster.packaged import query
from recsys_dagster.project import Project
from recsys_dagster.sources.grades import define_graded_views
from recsys_dagster.store import Connection, literal

NOTHING = "select null::text as user_id, null::text as series where false"


def last_rested_day(project: Project, cutoff: date) -> date:
    """Return the last date whose views may be listed again at `cutoff`."""
    return cutoff - timedelta(days=project.ranking.rest_days) if project.ranking.repeats else date.min


def define_barred(db: Connection, project: Project, cutoff: date) -> None:
    """Define `barred_titles(user_id, series)` from `views` and `item_rules`, for the lists of `cutoff`."""
    define_viewed_since(db, project, "barred_titles", last_rested_day(project, cutoff))


def define_viewed_since(db: Connection, project: Project, name: str, day: date) -> None:
    """Define a view of the titles that each user has viewed after `day`, or dislikes."""
    rows = NOTHING
    if project.views:
        define_graded_views(db, project)
        rows = query("dataset/barred_titles").format(rested=literal(day))
    db.execute(f"create or replace temp view {name} as {rows}")
