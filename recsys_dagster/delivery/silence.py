"""Tell a dead export from a few quiet days, by the log's own usual gaps."""

from collections.abc import Collection
from datetime import date
from itertools import pairwise

from recsys_dagster.project import Project
from recsys_dagster.store import SourceTable, Table

DAYS_JUDGED = 1000
GAPS_TO_SPOT_AN_OUTAGE = 10


def quiet_days_allowed(days: Collection[date]) -> int:
    """Return how many days in a row may lack rows: twice the log's usual longest silence, and one more."""
    gaps = sorted((later - day).days - 1 for day, later in pairwise(sorted(days)[-DAYS_JUDGED:]))
    if len(gaps) >= GAPS_TO_SPOT_AN_OUTAGE:
        gaps.pop()  # one outage does not make a habit
    return 2 * max(gaps, default=0) + 1


def dead_export(project: Project, views: Table | None, through: date) -> str | None:
    """Return the complaint, if the log ends too long before `through` for that to be a quiet spell."""
    if not (views and project.views and project.learns_from_views):
        return None
    if project.complete_through and through <= project.complete_through < project.today():
        return None  # a person has vouched for those days
    days = list(views.read_as(SourceTable).days)
    if not days or (silent := (through - max(days)).days) <= (allowed := quiet_days_allowed(days)):
        return None
    return (
        f"The log {project.views.path or '[views]'} ends on {max(days)}, {silent:,} days before {through}, "
        f"and by its usual gaps at most {allowed} may be quiet. Has its export stopped?"
    )
