"""Through which date the sources are complete."""

from datetime import date, timedelta

from recsys_dagster.project import Project
from recsys_dagster.sources.arrival import Dump, ready_through
from recsys_dagster.store import Build, Store, connect
from recsys_dagster.store.home import SOURCES
from recsys_dagster.store.table import read_about

DAY = timedelta(days=1)


def complete_through(project: Project, latest: date | None) -> date:
    """Return the date of the latest row or the project's override, but never a date that has not ended."""
    return min(project.complete_through or latest or date.max, project.today() - DAY)


def record_completeness(build: Build, whole_dumps: list[Dump]) -> None:
    project, facts = build.project, build.about.facts
    first, last = build.db.execute("select min(known_on), max(known_on) from views").fetchall()[0]
    first, last = first or project.today(), last or project.today()  # everyone may have been forgotten
    dumps = [dump.dated for dump in whole_dumps]
    facts["first_date"], facts["last_date"] = first.isoformat(), last.isoformat()
    facts["complete_through"] = complete_through(project, last).isoformat()
    facts["evidence"] = max([last, *(day for day in dumps if day <= project.today())]).isoformat()
    if max([last, project.complete_through or last, *dumps]) >= project.today():
        read_again_at(build, project.end_of(project.today()).timestamp())


def read_again_at(build: Build, unix_time: float | None) -> None:
    """Note when the clock alone will change a source: a row's time comes, or today ends."""
    if unix_time:
        build.about.facts["expires"] = min(build.about.facts.get("expires", unix_time), unix_time)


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
    with connect(project) as db:
        read = {name: about.facts for name in SOURCES if (about := read_about(db, store, name))}
    awaited = [date.fromisoformat(facts["awaited"]) - DAY for facts in read.values() if facts.get("awaited")]
    limit = min([project.today() - DAY, *awaited])
    if project.complete_through:
        return min(project.complete_through, limit)
    facts = read.get("views" if project.views else "catalog")
    if facts is None:
        return None
    whole = [date.fromisoformat(facts["evidence"]) - DAY if facts["evidence"] else limit]
    whole += [date.fromisoformat(facts["marked"])] if facts.get("marked") else []
    return min(max([*whole, ready_through(project) or date.min]), limit)
