"""Sources whose rows are dated by their own time: views, impressions and events."""

from pathlib import Path

from recsys_dagster.sources.archive import Archive
from recsys_dagster.sources.completeness import record_completeness
from recsys_dagster.sources.limits import MAX_ID_BYTES
from recsys_dagster.sources.loading import load, refuse_longer, role_type
from recsys_dagster.sources.roles import Mapping, series_part
from recsys_dagster.store import Build, identifier


def write_log(build: Build, mapping: Mapping, files: list[Path], archive: Archive) -> None:
    table = mapping.asset
    columns = [f"{identifier(role.name)} {role_type(role)}" for role in mapping.roles]
    names = [role.name for role in mapping.roles]
    columns.insert(names.index(str(mapping.time)) + 1, "known_on date")
    if "item_id" in names and "series" not in names:
        columns.insert(names.index("item_id") + 1, "series varchar generated always as (item_id)")
    build.db.execute(f"create table {table} ({', '.join(columns)})")
    if mapping.is_archived:
        build.db.execute(f"create temp table loaded ({', '.join(columns)})")
    loaded = "loaded" if mapping.is_archived else table
    load(build, mapping, files, loaded, archive.scratch)
    ids = ", ".join(f"strlen({name})" for name in ("user_id", "item_id") if name in names)
    refuse_longer(build, mapping, loaded, f"greatest({ids})", MAX_ID_BYTES, "an ID of {} bytes")
    if mapping.is_archived:
        _union_with_archive(build, archive, has_series="series" in names)
    if table == "views":
        record_completeness(build, files)


def _union_with_archive(build: Build, archive: Archive, has_series: bool) -> None:
    """A re-watch overwrites the date in the source, so every date that was ever read is kept."""
    like = "select user_id, item_id, viewed_at, device from loaded"
    archive.define_rows(build, archive.in_force, like)
    new_views = """
        select user_id, item_id, viewed_at, min(device) as device
        from loaded anti join archived using (user_id, item_id, viewed_at)
        group by all"""
    pairs = build.value("select count(*) from (select distinct user_id, item_id from loaded)")
    archive.add(
        build, new_views, pairs, build.value("select coalesce(max(known_on), date '0001-01-01') from loaded")
    )
    archive.define_rows(build, archive.in_force, like)
    part = series_part(build.project)
    whole = build.project.items is not None and len(build.project.items.key) == 1
    series = "null" if part is None else "item_id" if whole else f"key_part_at(item_id, {part + 1})"
    build.db.execute(f"""
        insert into views by name
        select * exclude (version), viewed_at::date as known_on {f", {series} as series" if has_series else ""}
        from archived""")
    build.db.execute("drop table loaded")
    if len(archive.in_force) == 1 and build.value("select count(*) from views") == pairs:
        build.note(
            "last_time has a single dump and no archive yet. A re-watch has overwritten the earlier view, so at "
            "earlier cutoffs it is missing from the history and looks like a first view. Keep dated dumps, or "
            "run daily, to recover them from now on."
        )
