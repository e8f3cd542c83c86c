"""Dumps and overwritten tables whose rows show that they are not one whole export."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from recsys_dagster.errors import UserError
from recsys_dagster.packaged import query
from recsys_dagster.project import Project
from recsys_dagster.sources.archive import Archive
from recsys_dagster.sources.arrival import FINISH, Unfinished
from recsys_dagster.sources.confirmations import Finding
from recsys_dagster.sources.loading import load
from recsys_dagster.sources.losses import FEW_ROWS, RESTORE, is_small, max_shrink, rolled_edge
from recsys_dagster.sources.results import SourceRead
from recsys_dagster.sources.shard_names import MARKER, numbered, was_added_later
from recsys_dagster.store import (
    Connection,
    fetch_value,
)

SHARP_DROP = 0.4
# What a table has once, in a sound export.
KEYS = {
    "catalog": "item_id, regions",
    "rights": "item_id, regions, available_from, available_until",
    "users": "user_id",
}


@dataclass(frozen=True)
class Size:
    rows: int
    files: int = 0
    """Zero if it is not known."""

    def is_short_of(self, before: Size, share: float | None) -> bool:
        """Fewer files with about as many fewer rows is a copy that lacks its last shards."""
        lost = before.rows - self.rows
        if share is not None:
            return lost > share * before.rows
        share = SHARP_DROP
        if 0 < self.files < before.files:
            share = min(share, (1 - self.files / before.files) / 2)
        return lost > max(share * before.rows, min(FEW_ROWS, before.rows / 2))

    def fewer_files(self, before: Size) -> str:
        return f", in {self.files:,} of {before.files:,} files" if 0 < self.files < before.files else ""


def whole_dumps(db: Connection, project: Project, result: SourceRead, archive: Archive) -> list[date]:
    """Return the dates of the whole dumps in `dumps`. Stop if the one in force cannot be trusted."""
    arrival, sizes = archive.arrival, _sizes(db, archive)
    share, today, dates = max_shrink(archive.mapping), project.today(), sorted(sizes)
    whole: list[date] = []
    for dated, following in zip(dates, [*dates[1:], date.max], strict=True):
        size, until = sizes[dated], date.max
        cause = None if size.files else arrival.not_ready(dated, following == date.max)
        if not cause and whole and following <= today:
            before, after = sizes[whole[-1]], sizes[following]
            if size.is_short_of(before, share) and size.is_short_of(after, share):
                cause = f"it has {size.rows:,} rows between {before.rows:,} and {after.rows:,}"
                until = following
        if message := cause and arrival.doubt(dated, arrival.name_of_dump(dated), cause, size.rows):
            arrival.unfinished.append(Unfinished(dated, until, message))
        else:
            whole.append(dated)
    if arrival.unfinished and not whole:
        raise UserError(arrival.unfinished[-1].message)
    if past := [dated for dated in whole if dated <= today]:
        _judge_dump_in_force(result, archive, past[-1], [sizes[dated] for dated in past[-2:]])
    return whole


def _sizes(db: Connection, archive: Archive) -> dict[date, Size]:
    """Where paths date the dumps, one may have no rows."""
    rows = dict(db.execute("select dated, count(*) from dumps group by dated").fetchall())
    files = {dump.dated: len(dump.files) for dump in archive.arrival.dumps}
    dates = files if rows.keys() <= files.keys() else rows  # a path may give the day of the export instead
    return {dated: Size(rows.get(dated, 0), files.get(dated, 0)) for dated in dates}


def _judge_dump_in_force(result: SourceRead, archive: Archive, dated: date, last_two: list[Size]) -> None:
    """Compare it with the dump in force at the last read, or else with the dump before it."""
    arrival, (*earlier, size) = archive.arrival, last_two
    if last := archive.last_read and archive.last_read.dump_in_force:
        last_dated = last[0]
        if last_dated > dated:  # an older dump would bring withdrawn titles back
            for one in arrival.unfinished:
                if one.since == last_dated:
                    raise UserError(one.message)
            text = f"{arrival.name_of_dump(last_dated)}: the newest dump, of {last_dated}, is gone."
            arrival.confirmations.require(Finding(text, ["gone", last, dated]), RESTORE)
        earlier = [] if last_dated > dated else [Size(*last[1:]), *(earlier if last_dated < dated else [])]
    for before in earlier:
        if size.is_short_of(before, max_shrink(archive.mapping)):
            text = (
                f"{arrival.name_of_dump(dated)}: the dump of {dated} has {size.rows:,} rows after "
                f"{before.rows:,}{size.fewer_files(before)}. The rest would count as withdrawn."
            )
            arrival.confirmations.require(Finding(text, [dated, size.rows]), FINISH)
    result.dump_in_force = (dated, size.rows, size.files)


def refuse_shrink(result: SourceRead, archive: Archive, size: int) -> None:
    """Stop before archiving a table that is overwritten in place, if it seems to be half-written."""
    arrival, before = archive.arrival, archive.last_read or SourceRead()
    name = f"{archive.mapping.heading} {archive.mapping.section.path}"
    result.has_marker = arrival.has_marker
    if before.has_marker and not arrival.has_marker:
        text = f"{name} is not whole, as it has no {MARKER}, which it had when it was last read."
        arrival.confirmations.require(Finding(text, ["marker", arrival.stamp(arrival.files)]), FINISH)
    if not archive.in_force:
        if not result.figures["rows_read"]:
            raise UserError(f"{name} is empty: it has no rows.")
        return
    now = Size(size, len(arrival.files))
    last = Size(archive.in_force[-1].size, len(before.file_sizes))
    if now.is_short_of(last, max_shrink(archive.mapping)):
        text = (
            f"{name} shrank from {last.rows:,} to {size:,} keys{now.fewer_files(last)}. "
            "The rest would count as withdrawn."
        )
        arrival.confirmations.require(Finding(text, ["shrank", len(archive.versions), size]), FINISH)


def refuse_stale_shards(db: Connection, archive: Archive) -> None:
    """Stop if most keys of an export's last shard are also in its others, though no key repeats within it."""
    key, arrival = KEYS[archive.mapping.asset], archive.arrival
    suspects = [
        (last, files)
        for files in arrival.exports
        if len(files) > 1
        for shards in numbered(files, any_number=True)
        if not was_added_later(last := shards[max(shards)], files)
    ]
    repeats = f"select count(*) > count(distinct hash(dated, {key})) from loaded"
    if not suspects or not fetch_value(db, repeats):
        return
    dated = "0 as dump" if archive.mapping.is_archived else "dated as dump"
    for last, files in suspects:
        _load_apart(db, archive, [last], "apart")
        sql = query("sources/shard_repeats").format(key=key, dated=dated)
        keys, within, elsewhere = db.execute(sql).fetchall()[0]
        if keys and elsewhere >= keys / 2 and within <= elsewhere / 20:
            cause = f"{elsewhere:,} of the {keys:,} keys in {last.name} are also in its other shards"
            arrival.refuse_stale(files, cause)


def judge_newest_dump_of_views(db: Connection, archive: Archive) -> None:
    """The newest dump of a `last_time` table is unfinished if it lacks views that the one before has."""
    arrival = archive.arrival
    if len(arrival.dumps) < 2:
        return
    before, newest = arrival.dumps[-2:]
    _load_apart(db, archive, before.files, "dump_before")
    _load_apart(db, archive, newest.files, "newest_dump")
    edge = rolled_edge(db, "newest_dump")
    missing = query("sources/missing_pairs").format(before="dump_before", now="newest_dump")
    lost = fetch_value(db, f"select count(*) from ({missing}) where last_on > $edge", edge=edge)
    known = fetch_value(db, "select count(*) from dump_before where known_on > $edge", edge=edge)
    is_whole_table = fetch_value(db, query("sources/is_whole_table"))
    db.execute("drop table dump_before; drop table newest_dump")
    if is_whole_table and not is_small(archive.mapping, lost, known):
        cause = f"it lacks {lost:,} of the {known:,} rows of the dump before it"
        if message := arrival.doubt(newest.dated, arrival.name(newest.place), cause, lost):
            arrival.dumps.remove(newest)
            arrival.unfinished.append(Unfinished(arrival.first_cutoff_needing(newest), date.max, message))


def _load_apart(db: Connection, archive: Archive, files: list[Path], table: str) -> None:
    """Read some of the files again, into a table like `loaded`, without counting their rows twice."""
    db.execute(f"create or replace temp table {table} as from loaded limit 0")
    with suppress(UserError):  # alone, they may be empty or have too many of the bad rows
        load(db, archive.arrival.project, SourceRead(), archive.mapping, files, table, archive.scratch)
