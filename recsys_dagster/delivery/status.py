"""The state of the service at a glance."""

import shutil
from datetime import UTC, date, datetime, timedelta
from itertools import groupby
from zoneinfo import ZoneInfo

from tqdm import tqdm

from recsys_dagster.delivery.checks import breaks_in_force
from recsys_dagster.delivery.destination import Destination
from recsys_dagster.delivery.freshness import CutoffState, cutoff_states
from recsys_dagster.delivery.in_force import find_in_force
from recsys_dagster.delivery.manifest import Manifest
from recsys_dagster.delivery.ownership import refuse_unless_owner
from recsys_dagster.delivery.period import Period, lists_due, local_date
from recsys_dagster.delivery.publication import NOBODY
from recsys_dagster.delivery.silence import dead_export
from recsys_dagster.errors import UserError
from recsys_dagster.project import Project
from recsys_dagster.sources.completeness import whole_through
from recsys_dagster.sources.files import find_files
from recsys_dagster.sources.results import stored_sources
from recsys_dagster.sources.roles import mappings
from recsys_dagster.store import Store
from recsys_dagster.store.damage import damage_explained
from recsys_dagster.store.prune import bytes_in
from recsys_dagster.store.serving_log import log_faults

DAY = timedelta(days=1)


def status(project: Project, store: Store, runs: dict[date, str]) -> tuple[list[str], list[str]]:
    """Return the lines to print, and the alarms. `runs` has the cutoffs that failed or are running."""
    with damage_explained(store):
        published, alarms = _published(project, store)
        sections = {
            "Sources": _sources(project, store),
            "Cutoffs": _cutoffs(project, store, runs),
            "Published": published,
            "Disk": _disk(store),
        }
    lines = [f"{project.name}, in {store.home} (times in {project.timezone})"]
    for heading, rows in sections.items():
        lines += ["", heading, *(f"  {row}" for row in rows)]
    return lines, [*alarms, *log_faults(store)]


def staleness(project: Project, latest: Manifest | None, now: datetime) -> str | None:
    """Return why the published lists are stale, if they are. Republishing does not make a cutoff newer."""
    if latest is None:
        return "Nothing is published."
    following = latest.cutoff + DAY
    if now > (due := lists_due(project, following)):
        return f"The published lists are stale: those of {following} were due by {_local(project, due)}."
    if now > latest.valid_until:
        return f"The published lists are stale: they were valid until {_local(project, latest.valid_until)}."
    return None


def _sources(project: Project, store: Store) -> list[str]:
    stored, lines = stored_sources(project, store), []
    for mapping in mappings(project):
        if not (table := stored.get(mapping.asset)):
            lines.append(f"{mapping.asset:<12}not read yet")
            continue
        read = store.path(mapping.asset).stat().st_mtime
        newest = max((day for day in table.days if day != date.min), default=None)
        parts = [f"{table.rows:,} rows", f"read {_local(project, datetime.fromtimestamp(read, UTC))}"]
        parts += [f"newest of {newest}"] if newest else []
        try:
            path = mapping.section.path
            files = find_files(project.folder, path, f"{mapping.heading} path") if path else []
            parts += (
                ["its files have changed since"] if any(file.stat().st_mtime > read for file in files) else []
            )
        except UserError as error:
            parts.append(str(error))
        lines.append(f"{mapping.asset:<12}{', '.join(parts)}")
    if whole := whole_through(project, store):
        lines.append(f"Known to be whole through {whole}; today is {project.today()}.")
    return lines


def _cutoffs(project: Project, store: Store, runs: dict[date, str]) -> list[str]:
    """Consecutive days in one state share a line."""
    states = sorted(({state.cutoff: _word(state) for state in cutoff_states(project, store)} | runs).items())
    lines = []
    for (_, word), run in groupby(
        enumerate(states), lambda pair: (pair[1][0].toordinal() - pair[0], pair[1][1])
    ):
        first, *later = (cutoff for _, (cutoff, _) in run)
        days = f"{first} to {later[-1]}" if later else str(first)
        lines.append(f"{days:<26}{word}")
    return lines or ["None is built."]


def _word(state: CutoffState) -> str:
    if state.stale:
        return f"stale: {state.stale}"
    return "pruned" if state.is_pruned else "built, window open" if state.is_open else "built"


def _published(project: Project, store: Store) -> tuple[list[str], list[str]]:
    if not project.publish:
        return ["The project has no [publish] section."], []
    try:
        destination = Destination(project)
        found = find_in_force(project, store, destination)
    except UserError as error:
        return ["Unknown."], [str(error)]
    latest, now, lines = found.manifest, datetime.now(UTC), [destination.name]
    alarms: list[str | None] = [f"{fault} `recsys publish` repairs it." for fault in found.faults]
    try:
        refuse_unless_owner(project, store, destination, found)
    except UserError as error:
        alarms.append(str(error))
    # The export of a day is not expected before that day's lists are.
    expected = min(
        local_date(project, now - timedelta(hours=project.publish.due_hours)), project.today() - DAY
    )
    alarms += [dead_export(project, stored_sources(project, store).get("views"), expected)]
    if latest:
        back = f", rolled back from {latest.newest_cutoff}" if latest.newest_cutoff > latest.cutoff else ""
        replay = " (a replay of historical data)" if latest.replay else ""
        lines += [
            f"Cutoff {latest.cutoff}{back}: {latest.users:,} users, model {latest.model_id}",
            f"Published {_local(project, latest.published_at)}, "
            f"valid until {_local(project, latest.valid_until)}{replay}",
        ]
        period = Period(latest.served_from, latest.valid_until, latest.replay)
        if breaks := breaks_in_force(project, store, latest, period):
            alarms.append(f"In the published lists, {breaks}. `recsys publish` applies the newest rules.")
        alarms.append(None if latest.users else NOBODY)
    return lines, list(filter(None, [*alarms, staleness(project, latest, now)]))


def _disk(store: Store) -> list[str]:
    if not store.home.exists():
        return ["Nothing is stored."]
    sizes = {name: bytes_in(store.home / name) for name in ("derived", "records", "reports", "dagster")}
    sizes["free"] = shutil.disk_usage(store.home).free
    return [", ".join(f"{name} {tqdm.format_sizeof(size, 'B')}" for name, size in sizes.items())]


def _local(project: Project, instant: datetime) -> str:
    return f"{instant.astimezone(ZoneInfo(project.timezone)):%Y-%m-%d %H:%M}"
