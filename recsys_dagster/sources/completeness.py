"""Through which date the sources are complete."""

from contextlib import suppress
from datetime import date, timedelta
from pathlib import Path

from recsys_dagster.project import Project
from recsys_dagster.sources.files import folder_columns, short_name
from recsys_dagster.store import Build, Store, connect
from recsys_dagster.store.table import read_about

DAY = timedelta(days=1)


def complete_through(project: Project, latest: date | None) -> date:
    """Return the date of the latest row or the project's override, but never a date that has not ended."""
    return min(project.complete_through or latest or date.max, project.today() - DAY)


def record_completeness(build: Build, files: list[Path]) -> None:
    project, facts = build.project, build.about.facts
    first, last = build.db.execute("select min(known_on), max(known_on) from views").fetchall()[0]
    first, last = first or project.today(), last or project.today()  # everyone may have been forgotten
    dumps = [day for file in files for day in _folder_dates(short_name(file, project.folder))]
    facts["first_date"], facts["last_date"] = first.isoformat(), last.isoformat()
    facts["complete_through"] = complete_through(project, last).isoformat()
    facts["evidence"] = max([last, *(day for day in dumps if day <= project.today())]).isoformat()
    if max([last, project.complete_through or last, *dumps]) >= project.today():
        read_again_at(build, project.end_of(project.today()).timestamp())


def read_again_at(build: Build, unix_time: float | None) -> None:
    """Note when the clock alone will change a source: a row's time comes, or today ends."""
    if unix_time:
        build.about.facts["expires"] = min(build.about.facts.get("expires", unix_time), unix_time)


def _folder_dates(file: Path) -> list[date]:
    dates = []
    for text in folder_columns(file).values():
        with suppress(ValueError):
            dates.append(date.fromisoformat((text or "")[:10]))
    return dates


def whole_through(project: Project, store: Store) -> date | None:
    """Return the last date that is known to be whole, as of the last read of the sources.

    The evidence is a view or a dump dated after it, its `ready_file`, or `complete_through`. A project
    without views goes by its catalogue's dumps and `available_from`, and needs none if it has neither.
    """
    yesterday = project.today() - DAY
    if project.complete_through:
        return min(project.complete_through, yesterday)
    with connect(project) as db:
        about = read_about(db, store, "views" if project.views else "catalog")
    if about is None:
        return None
    evidence = about.facts["evidence"]
    whole = min(date.fromisoformat(evidence) - DAY, yesterday) if evidence else yesterday
    if project.ready_file:
        for back in range((yesterday - whole).days):
            day = yesterday - back * DAY
            if (project.folder / project.ready_file.replace("{date}", day.isoformat())).exists():
                return day
    return whole
