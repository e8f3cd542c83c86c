"""Through which date the sources are complete."""

from datetime import date, timedelta

from recsys_dagster.project import Project
from recsys_dagster.sources.arrival import Dump, ready_through
from recsys_dagster.sources.results import ViewLog, stored_sources
from recsys_dagster.store import Connection, Store

DAY = timedelta(days=1)


def complete_through(project: Project, latest: date | None) -> date:
    """Return the date of the latest row or the project's override, but never a date that has not ended."""
    return min(project.complete_through or latest or date.max, project.today() - DAY)


def record_completeness(db: Connection, project: Project, log: ViewLog, whole_dumps: list[Dump]) -> None:
    first, last = db.execute("select min(known_on), max(known_on) from views").fetchall()[0]
    today, dumps = project.today(), [dump.dated for dump in whole_dumps]
    log.first_date, log.last_date = first or today, last or today  # everyone may have been forgotten
    log.complete_through = complete_through(project, log.last_date)
    log.evidence = max([log.last_date, *(day for day in dumps if day <= today)])
    if max([log.last_date, project.complete_through or date.min, *dumps]) >= today:
        log.read_again_at(project.end_of(today).timestamp())


def marked_through(project: Project, whole_dumps: list[Dump]) -> date | None:
    """Return the last date whose dump is marked as whole. One that was marked before its day ended is not."""
    return max(
        (
            dump.dated
            for dump in whole_dumps
            if dump.marked_at and dump.marked_at >= project.end_of(dump.dated).timestamp()
        ),
        default=None,
    )


def whole_through(project: Project, store: Store) -> date | None:
    """Return the last date that is known to be whole, as of the last read of the sources.

    The evidence is a view or a dump dated after it, its own dump's marker, its `ready_file`, or
    `complete_through`. A project without views goes by its catalogue's dumps and `available_from`, and needs
    none if it has neither. No date is whole while a dump that it needs is still arriving.
    """
    read = stored_sources(project, store)
    limit = min(
        [project.today() - DAY, *(source.awaited - DAY for source in read.values() if source.awaited)]
    )
    if project.complete_through:
        return min(project.complete_through, limit)
    if not (source := read.get("views" if project.views else "catalog")):
        return None
    whole = [source.evidence - DAY if source.evidence else limit, source.marked, ready_through(project)]
    return min(max(filter(None, whole)), limit)
