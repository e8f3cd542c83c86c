"""Sources whose rows are dated by their own time: views, impressions and events."""

from pathlib import Path

from recsys_dagster.project.experiment import EVENT_FIGURES, Events
from recsys_dagster.sources.archive import Archive
from recsys_dagster.sources.completeness import complete_through, record_completeness
from recsys_dagster.sources.limits import MAX_ID_BYTES
from recsys_dagster.sources.loading import load, refuse_longer
from recsys_dagster.sources.roles import Mapping, series_part
from recsys_dagster.store import Build, literal

NEW_VIEWS = """
    select user_id, item_id, viewed_at, min(device) as device
    from loaded anti join archived using (user_id, item_id, viewed_at)
    group by all"""


def write_log(build: Build, mapping: Mapping, files: list[Path], archive: Archive) -> None:
    """Write views or impressions. An event log streams from its files straight into the table."""
    columns = [*mapping.definitions, "known_on date"]
    has_series = any(role.name == "series" for role in mapping.roles)
    if not has_series:
        columns.insert(2, "series varchar generated always as (item_id)")
    build.db.execute(f"create table {mapping.asset} ({', '.join(columns)})")
    loaded = "loaded" if mapping.is_archived else mapping.asset
    if mapping.is_archived:
        build.db.execute(f"create temp table loaded ({', '.join(columns)})")
    load(build, mapping, files, loaded, archive.scratch)
    longest_id = "greatest(strlen(user_id), strlen(item_id))"
    refuse_longer(build, mapping, loaded, longest_id, MAX_ID_BYTES, "an ID of {} bytes")
    if mapping.is_archived:
        _union_with_archive(build, archive, has_series)
    if mapping.asset == "views":
        record_completeness(build, files)


def _union_with_archive(build: Build, archive: Archive, has_series: bool) -> None:
    """A re-watch overwrites the date in the source, so every date that was ever read is kept."""
    like = "select user_id, item_id, viewed_at, device from loaded"
    archive.define_rows(build, archive.in_force, like)
    pairs = build.value("select count(*) from (select distinct user_id, item_id from loaded)")
    latest = build.value("select max(known_on) from loaded")
    archive.add(build, NEW_VIEWS, pairs, complete_through(build.project, latest))
    archive.define_rows(build, archive.in_force, like)
    series = f", {_series_of_item(build)} as series" if has_series else ""
    build.db.execute(f"""
        insert into views by name
        select * exclude (version), viewed_at::date as known_on {series} from archived""")
    if len(archive.in_force) == 1 and build.value("select count(*) from views") == pairs:
        build.note(
            "last_time comes from a single dump, with no earlier archive. Where a re-watch has overwritten a "
            "view, that view cannot be known: it is missing from earlier histories, and the re-watch looks "
            "like a first view. Keep dated dumps, or run daily, to recover such views from now on."
        )


def _series_of_item(build: Build) -> str:
    items, part = build.project.items, series_part(build.project)
    if items is None or part is None:
        return "null"
    return "item_id" if len(items.key) == 1 else f"key_part_at(item_id, {part + 1})"


def write_events(build: Build, mapping: Mapping, files: list[Path], archive: Archive) -> None:
    """Write each user's figures for each day."""
    events = mapping.section
    assert isinstance(events, Events)
    build.db.execute(f"create temp table loaded ({', '.join(mapping.definitions)}, known_on date)")
    load(build, mapping, files, "loaded", archive.scratch)
    sums = []
    for name in EVENT_FIGURES:
        figure, kind = name, getattr(events, name)
        if events.kind and name != "watch_time":
            figure = f"(kind = {literal(kind)})::integer" if kind else "0"
            if kind and not build.value(f"select sum({figure}) from loaded"):
                build.note(
                    f"{mapping.heading} {name}: no row has {events.kind} = {kind!r}, so it is always 0."
                )
        sums.append(f"coalesce(sum({figure}), 0)::decimal(18, 3) as {name}")
    build.db.execute(
        f"create table events as select user_id, known_on, {', '.join(sums)} from loaded group by all"
    )
    build.about.facts["private"] = list(EVENT_FIGURES)
