"""Bring the source tables up to date with the users' files: all of them, or none."""

import shutil
import time
from dataclasses import astuple, dataclass
from datetime import date
from pathlib import Path

from recsys_dagster.errors import UserError
from recsys_dagster.packaged import code_version
from recsys_dagster.project import Project
from recsys_dagster.sources.archive import Archive
from recsys_dagster.sources.arrival import Arrival
from recsys_dagster.sources.checks import source_checks
from recsys_dagster.sources.completeness import marked_through
from recsys_dagster.sources.confirmations import Confirmations
from recsys_dagster.sources.files import file_stamps, short_name
from recsys_dagster.sources.logs import write_events, write_log
from recsys_dagster.sources.overlap import compare_with_views
from recsys_dagster.sources.roles import SOURCES, Mapping, mappings, series_part
from recsys_dagster.sources.tables import write_catalog, write_rights, write_users
from recsys_dagster.store import Build, Store, connect, identifier
from recsys_dagster.store.activity import scratch_folder
from recsys_dagster.store.build import publishing
from recsys_dagster.store.forgotten import define_is_forgotten, forgotten_hashes
from recsys_dagster.store.table import About, attach, digest, read_about


@dataclass(frozen=True)
class Draft:
    """A source's table as it now is, or will be once it is published."""

    about: About
    reused: bool
    holder: Store
    """Where its file lies."""
    archive: Archive


def refresh_sources(project: Project, store: Store, cutoff: date | None = None) -> dict[str, Draft]:
    """Read the sources whose files changed. Nothing is archived or published unless all are sound."""
    scratch = store.home / "drafts"  # on the store's file system, so that publishing is a rename
    with store.lock("sources"):
        shutil.rmtree(scratch, ignore_errors=True)
        try:
            drafts = draft_sources(project, store, scratch)
            if cutoff:
                _refuse_unfinished(cutoff, drafts)
                refuse_cutoff_before_data(project, cutoff, drafts)
            for name, draft in drafts.items():
                if not draft.reused:
                    store.initialise()
                    draft.archive.commit()
                    store.path(name).parent.mkdir(parents=True, exist_ok=True)
                    draft.holder.path(name).replace(store.path(name))
            for name in set(SOURCES) - set(drafts):  # it was taken out of the project file
                store.path(name).unlink(missing_ok=True)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
    return drafts


def draft_sources(project: Project, store: Store, scratch: Path) -> dict[str, Draft]:
    """Build under `scratch` each source that the store lacks or has out of date. The store is only read."""
    arrivals = [Arrival(project, one, Confirmations(store, one.asset)) for one in mappings(project)]
    drafts: dict[str, Draft] = {}
    for arrival in arrivals:
        drafts[arrival.mapping.asset] = _draft(store, scratch, arrival, drafts.get("views"))
    return drafts


def confirm(project: Project, store: Store, source: str, dump: date | None = None) -> list[str]:
    """Record that what is odd about a source's files, as they now are, is real. Return what that was."""
    wanted = {mapping.asset: mapping for mapping in mappings(project)}
    if source not in wanted:
        raise UserError(f"{project.file} has no {source}. Its sources are {', '.join(wanted)}.")
    with store.lock("sources"), scratch_folder() as scratch:
        views = None
        if project.views and not wanted[source].time:
            views = _draft(store, scratch, Arrival(project, wanted["views"], Confirmations(store, "views")))
        confirmations = Confirmations(store, source, collecting=True, dump=dump)
        _draft(store, scratch, Arrival(project, wanted[source], confirmations), views)
        confirmations.commit()
    return list(confirmations.collected.values())


def _draft(store: Store, scratch: Path, arrival: Arrival, views: Draft | None = None) -> Draft:
    project, mapping, files = arrival.project, arrival.mapping, arrival.files
    stamps = file_stamps(files)
    views = None if mapping.time else views  # they date the other tables, and are compared with them
    offer_order = project.items.offer_order if project.items and not mapping.time else ()
    origin = digest(
        [
            code_version(),
            project.model_dump(include={"timezone", "complete_through", "ready_file"}),
            [mapping.section.model_dump(), mapping.roles, series_part(project), offer_order],
            [stamps, arrival.state, forgotten_hashes(store), views and views.about.fingerprint],
        ]
    )
    with connect(project) as db:
        stored = read_about(db, store, mapping.asset)
        archive = Archive(store, arrival, scratch, stored)
        is_current = stored and time.time() < stored.facts.get("expires", float("inf"))
        may_reuse = is_current and not arrival.confirmations.collecting
        if stored and may_reuse and stored.facts["origin"] == digest([origin, archive.versions]):
            return Draft(stored, True, store, archive)

        build = Build(mapping.asset, date.max, project, Store(scratch), db, About(""))
        define_is_forgotten(db, store)
        if views:
            attach(db, views.holder, "views")
        with publishing(build, source_checks(project, mapping)):
            _write(build, mapping, files, archive, views)
            if file_stamps(files) != stamps:
                raise UserError(
                    f"{mapping.heading} {mapping.section.path} changed while it was read. Run again."
                )
            _describe_arrival(build, arrival)
            facts = build.about.facts
            facts["origin"], facts["days"] = digest([origin, archive.versions]), _hash_days(build)
            build.about.fingerprint = digest([facts["days"], facts.get("complete_through")])
    return Draft(build.about, False, build.store, archive)


def _write(build: Build, mapping: Mapping, files: list[Path], archive: Archive, views: Draft | None) -> None:
    if mapping.time:
        (write_events if mapping.asset == "events" else write_log)(build, mapping, files, archive)
        return
    last_view = date.fromisoformat(views.about.facts["last_date"]) if views else None
    write = {"catalog": write_catalog, "rights": write_rights, "users": write_users}[mapping.asset]
    write(build, mapping, files, archive, last_view)
    if views and mapping.asset != "rights":
        compare_with_views(build, archive.arrival.confirmations)


def _describe_arrival(build: Build, arrival: Arrival) -> None:
    facts, folder = build.about.facts, build.project.folder
    facts["file_sizes"] = {str(short_name(file, folder)): file.stat().st_size for file in arrival.files}
    facts["unfinished"] = [list(map(str, astuple(one))) for one in arrival.unfinished]
    newest_whole = max((dump.dated for dump in arrival.dumps), default=date.min)
    awaited = [one.since for one in arrival.unfinished if one.until == date.max and one.since > newest_whole]
    marked = marked_through(build.project, arrival.dumps)
    facts["awaited"], facts["marked"] = str(min(awaited, default="")), str(marked or "")
    for one in arrival.unfinished:
        build.note(f"{one.message} Until then, no cutoff that needs it is built.")


def _refuse_unfinished(cutoff: date, drafts: dict[str, Draft]) -> None:
    for draft in drafts.values():
        for since, until, message in draft.about.facts["unfinished"]:
            if since <= cutoff.isoformat() < until:
                raise UserError(f"The cutoff {cutoff} cannot be built yet. {message}")


def _hash_days(build: Build) -> dict[str, str]:
    """Return a hash of each day's rows that does not depend on their order."""
    columns = ", ".join(
        identifier(name) for name, *_ in build.db.execute(f"describe {build.asset}").fetchall()
    )
    rows = build.db.execute(
        f"select known_on, sum(hash(hash({columns}))) from {build.asset} group by 1 order by 1"
    )
    return {day.isoformat(): f"{total % 2**64:x}" for day, total in rows.fetchall()}


def refuse_cutoff_before_data(project: Project, cutoff: date, drafts: dict[str, Draft]) -> None:
    if project.learns_from_views and project.views:
        first, last = (drafts["views"].about.facts[name] for name in ("first_date", "last_date"))
        if cutoff.isoformat() < first:
            raise UserError(
                f"The cutoff {cutoff} is before the data: "
                f"the views in {project.views.path} run from {first} to {last}."
            )
