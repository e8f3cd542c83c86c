"""The time during which a published set is shown, and so must obey the rules."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

from recsys_dagster.delivery.manifest import Manifest
from recsys_dagster.project import Project
from recsys_dagster.project.days import date_at
from recsys_dagster.project.publish import DUE_HOURS
from recsys_dagster.sources.results import ViewLog
from recsys_dagster.store import Table

HISTORICAL_AFTER = timedelta(days=30)


@dataclass(frozen=True)
class Period:
    served_from: datetime
    valid_until: datetime
    replay: bool


def last_day_of(tables: dict[str, Table], cutoff: date) -> date:
    return max(cutoff, tables["views"].read_as(ViewLog).last_date) if "views" in tables else cutoff


def period_of(project: Project, last_day: date, latest: Manifest | None, now: datetime) -> Period:
    """Return the period of a set published `now`, from sources whose newest day is `last_day`.

    Historical data is replayed at its own last day, since by today's clock all its rights have ended.
    A destination that has been live stays on today's clock, however long its sources have been stuck.
    """
    was_live = latest is not None and not latest.replay
    replay = not was_live and now - project.end_of(last_day) > HISTORICAL_AFTER
    start = project.end_of(last_day) if replay else now.astimezone(UTC)
    return Period(start, lists_due(project, local_date(project, start)), replay)


def next_period(project: Project, latest: Manifest, now: datetime) -> Period:
    """Return the period for which the set in force would stay, if nothing replaced it `now`."""
    start = latest.served_from if latest.replay else now
    return Period(start, lists_due(project, local_date(project, start)), latest.replay)


def local_date(project: Project, instant: datetime) -> date:
    return date_at(instant, project.timezone)


def lists_due(project: Project, cutoff: date) -> datetime:
    """Return the instant by which a cutoff's lists should be out."""
    return project.end_of(cutoff) + timedelta(
        hours=project.publish.due_hours if project.publish else DUE_HOURS
    )
