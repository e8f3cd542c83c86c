"""Turn dated dumps, or an archive and today's table, into each key's changes."""

from datetime import date

from recsys_dagster.packaged import query
from recsys_dagster.project import Project
from recsys_dagster.sources.archive import Archive
from recsys_dagster.sources.completeness import complete_through
from recsys_dagster.sources.results import SourceRead
from recsys_dagster.sources.short_dumps import refuse_shrink, refuse_stale_shards, whole_dumps
from recsys_dagster.store import (
    Connection,
    fetch_value,
)


def define_changes(
    db: Connection, project: Project, result: SourceRead, archive: Archive, key: str, latest: date | None
) -> None:
    """Define `changes` from `dumps`. `latest` is the date of the sources' latest row."""
    refuse_stale_shards(db, archive)
    db.execute("drop table loaded")
    if archive.mapping.is_archived:
        _from_archive(db, result, archive, key, complete_through(project, latest))
    else:
        _from_dumps(db, project, result, archive, key)


def _from_dumps(db: Connection, project: Project, result: SourceRead, archive: Archive, key: str) -> None:
    dates = whole_dumps(db, project, result, archive)
    db.execute("delete from dumps where not list_contains($dates::date[], dated)", {"dates": dates})
    sql = query("sources/dump_changes").format(key=key)
    db.execute(f"create temp table changes as {sql}", {"dates": dates})
    result.figures["dumps"] = len(dates)


def _from_archive(db: Connection, result: SourceRead, archive: Archive, key: str, complete: date) -> None:
    like = "select * exclude (dated), false as withdrawn from dumps"
    archive.define_rows(db, archive.versions, like)
    size = fetch_value(db, f"select count(distinct {key}) from dumps")
    refuse_shrink(result, archive, size)
    archive.add(db, result, query("sources/new_version").format(key=key), size, complete)
    archive.define_rows(db, archive.versions, like)
    in_force = archive.in_force
    dates = [next(good.dated for good in in_force if good.number >= one.number) for one in archive.versions]
    db.execute(
        f"create temp table changes as {query('sources/archive_changes').format(key=key)}",
        {"versions": [version.number for version in archive.versions], "dates": dates},
    )
    result.notes.append(
        f"{archive.mapping.heading} has no snapshot, and its archive starts on {dates[0]}. "
        "Earlier cutoffs use the rows of that date, which may know the future."
    )
