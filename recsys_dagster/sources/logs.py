"""Sources whose rows are dated by their own time: views, impressions and events."""

from pathlib import Path

from recsys_dagster.project import Project
from recsys_dagster.project.experiment import EVENT_FIGURES, Events
from recsys_dagster.sources.archive import Archive
from recsys_dagster.sources.completeness import record_completeness
from recsys_dagster.sources.feedback_checks import check_feedback
from recsys_dagster.sources.limits import MAX_ID_BYTES
from recsys_dagster.sources.loading import load, refuse_longer
from recsys_dagster.sources.losses import keep_events, keep_last_views
from recsys_dagster.sources.results import SourceRead, ViewLog
from recsys_dagster.sources.roles import Mapping
from recsys_dagster.sources.short_dumps import judge_newest_dump_of_views
from recsys_dagster.store import (
    Connection,
    fetch_value,
    literal,
)


def write_log(
    db: Connection,
    project: Project,
    result: SourceRead,
    mapping: Mapping,
    files: list[Path],
    archive: Archive,
) -> None:
    """Write views or impressions. An event log streams from its files straight into the table."""
    columns = [*mapping.definitions, "known_on date"]
    has_series = any(role.name == "series" for role in mapping.roles)
    if not has_series:
        columns.insert(2, "series varchar generated always as (item_id)")
    db.execute(f"create table {mapping.asset} ({', '.join(columns)})")
    loaded = "loaded" if mapping.is_archived else mapping.asset
    if mapping.is_archived:
        db.execute(f"create temp table loaded ({', '.join(columns)})")
    load(db, project, result, mapping, files, loaded, archive.scratch)
    longest_id = "greatest(strlen(user_id), strlen(item_id))"
    refuse_longer(db, mapping, loaded, longest_id, MAX_ID_BYTES, "an ID of {} bytes")
    if mapping.is_archived:
        judge_newest_dump_of_views(db, archive)
        keep_last_views(db, project, result, archive)
    else:
        keep_events(db, project, result, archive, loaded)
    if isinstance(result, ViewLog):
        check_feedback(db, project, result)
        record_completeness(db, project, result, archive.arrival.dumps)


def write_events(
    db: Connection,
    project: Project,
    result: SourceRead,
    mapping: Mapping,
    files: list[Path],
    archive: Archive,
) -> None:
    """Write each user's figures for each day."""
    events = mapping.section
    assert isinstance(events, Events)
    db.execute(f"create temp table loaded ({', '.join(mapping.definitions)}, known_on date)")
    load(db, project, result, mapping, files, "loaded", archive.scratch)
    keep_events(db, project, result, archive, "loaded")
    sums = []
    for name in EVENT_FIGURES:
        figure, kind = name, getattr(events, name)
        if events.kind and name != "watch_time":
            figure = f"(kind = {literal(kind)})::integer" if kind else "0"
            if kind and not fetch_value(db, f"select sum({figure}) from loaded"):
                result.notes.append(
                    f"{mapping.heading} {name}: no row has {events.kind} = {kind!r}, so it is always 0."
                )
        sums.append(f"coalesce(sum({figure}), 0)::decimal(18, 3) as {name}")
    db.execute(f"create table events as select user_id, known_on, {', '.join(sums)} from loaded group by all")
    result.private = list(EVENT_FIGURES)
