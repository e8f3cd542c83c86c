"""Bring the source tables up to date with the users' files: all of them, or none."""

import shutil
import time
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from recsys_dagster.digests import code_versions, digest
from recsys_dagster.errors import UserError
from recsys_dagster.project import Project
from recsys_dagster.sources.archive import Archive
from recsys_dagster.sources.arrival import Arrival
from recsys_dagster.sources.checks import source_checks
from recsys_dagster.sources.completeness import marked_through
from recsys_dagster.sources.confirmations import Confirmations
from recsys_dagster.sources.feedback_checks import check_time_watched
from recsys_dagster.sources.files import file_stamps, short_name
from recsys_dagster.sources.logs import write_events, write_log
from recsys_dagster.sources.overlap import compare_with_views
from recsys_dagster.sources.results import SourceRead, ViewLog, kind_of
from recsys_dagster.sources.roles import SOURCES, mappings, series_part
from recsys_dagster.sources.tables import write_catalog, write_rights, write_users
from recsys_dagster.store import Connection, Store, connect, identifier
from recsys_dagster.store.activity import scratch_folder
from recsys_dagster.store.files import move
from recsys_dagster.store.forgotten import define_is_forgotten, forgotten_hashes
from recsys_dagster.store.table import attach, peek
from recsys_dagster.store.writing import write_file


@dataclass(frozen=True)
class Draft:
    """A source's table as it now is, or will be once it is published."""

    table: SourceRead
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
                    move(draft.holder.path(name), store.path(name))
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
    may_be_time = bool(project.views and project.views.watched and project.items and project.items.duration)
    origin = digest(
        [
            code_versions(__name__),
            project.model_dump(include={"timezone", "complete_through", "ready_file"}),
            [
                mapping.section.model_dump(),
                mapping.roles,
                mapping.filters,
                series_part(project),
                offer_order,
                may_be_time,
            ],
            [stamps, arrival.state, forgotten_hashes(store), views and views.table.fingerprint],
        ]
    )
    with connect(project) as db:
        peeked = peek(db, store, mapping.asset)
        stored = peeked.read_as(kind_of(mapping.asset)) if peeked else None
        archive = Archive(store, arrival, scratch, stored)
        may_reuse = stored and time.time() < stored.expires and not arrival.confirmations.collecting
        if stored and may_reuse and stored.origin == digest([origin, archive.versions]):
            return Draft(stored, True, store, archive)

        def fill() -> SourceRead:
            result = kind_of(mapping.asset)()
            _write(db, result, archive, views)
            if file_stamps(files) != stamps:
                raise UserError(
                    f"{mapping.heading} {mapping.section.path} changed while it was read. Run again."
                )
            _describe_arrival(result, arrival)
            result.origin, result.days = digest([origin, archive.versions]), _hash_days(db, mapping.asset)
            through = result.complete_through if isinstance(result, ViewLog) else None
            result.fingerprint = digest([result.digest_through(date.max), through])
            return result

        define_is_forgotten(db, store)
        if views:
            attach(db, views.holder, "views")
        holder = Store(scratch)
        table = write_file(
            db, holder.path(mapping.asset), mapping.asset, fill, source_checks(project, mapping)
        )
    return Draft(table, False, holder, archive)


def _write(db: Connection, result: SourceRead, archive: Archive, views: Draft | None) -> None:
    arrival = archive.arrival
    project, mapping, files = arrival.project, arrival.mapping, arrival.files
    if mapping.time:
        (write_events if mapping.asset == "events" else write_log)(
            db, project, result, mapping, files, archive
        )
        return
    last_view = views.table.read_as(ViewLog).last_date if views else None
    write = {"catalog": write_catalog, "rights": write_rights, "users": write_users}[mapping.asset]
    write(db, project, result, mapping, files, archive, last_view)
    if views and mapping.asset != "rights":
        compare_with_views(db, project, result, arrival.confirmations)
    if views and mapping.asset == "catalog":
        check_time_watched(db, project)


def _describe_arrival(result: SourceRead, arrival: Arrival) -> None:
    project, unfinished = arrival.project, arrival.unfinished
    result.file_sizes = {str(short_name(file, project.folder)): file.stat().st_size for file in arrival.files}
    newest_whole = max((dump.dated for dump in arrival.dumps), default=date.min)
    awaited = [one.since for one in unfinished if one.until == date.max and one.since > newest_whole]
    result.unfinished, result.awaited = unfinished, min(awaited, default=None)
    result.marked = marked_through(project, arrival.dumps)
    result.problems["newest_dump_whole"] = " ".join(one.message for one in unfinished) or None
    result.notes += [f"{one.message} Until then, no cutoff that needs it is built." for one in unfinished]


def _refuse_unfinished(cutoff: date, drafts: dict[str, Draft]) -> None:
    for draft in drafts.values():
        for one in draft.table.unfinished:
            if one.since <= cutoff < one.until:
                raise UserError(f"The cutoff {cutoff} cannot be built yet. {one.message}")


def _hash_days(db: Connection, table: str) -> dict[date, str]:
    """Return a hash of each day's rows that does not depend on their order."""
    columns = ", ".join(identifier(name) for name, *_ in db.execute(f"describe {table}").fetchall())
    rows = db.execute(f"select known_on, sum(hash(hash({columns}))) from {table} group by 1 order by 1")
    return {day: f"{total % 2**64:x}" for day, total in rows.fetchall()}


def refuse_cutoff_before_data(project: Project, cutoff: date, drafts: dict[str, Draft]) -> None:
    if project.learns_from_views and project.views:
        views = drafts["views"].table.read_as(ViewLog)
        if cutoff < views.first_date:
            raise UserError(
                f"The cutoff {cutoff} is before the data: "
                f"the views in {project.views.path} run from {views.first_date} to {views.last_date}."
            )
