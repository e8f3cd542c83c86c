"""Read a source's files into one table of typed roles, and account for every row."""

from datetime import UTC, datetime
from pathlib import Path

import duckdb

from recsys_dagster.errors import UserError
from recsys_dagster.machine_errors import machine_errors_explained
from recsys_dagster.packaged import query
from recsys_dagster.sources.batches import Batches
from recsys_dagster.sources.completeness import read_again_at
from recsys_dagster.sources.roles import Mapping
from recsys_dagster.sources.shards import damaged, open_shard
from recsys_dagster.sources.tally import FORGOTTEN, Tally
from recsys_dagster.sources.typed_rows import TypedRows
from recsys_dagster.store import Build, Connection, identifier, literal


def define_macros(db: Connection) -> None:
    db.execute(query("sources/values") + query("sources/times"))


def load(build: Build, mapping: Mapping, files: list[Path], table: str, scratch: Path) -> None:
    """Add the usable rows of `files` to `table`, which has a column for each role.

    A log's table also has `known_on`; any other has `unreadable`, the columns that could not be read.
    """
    db, section, tally = build.db, mapping.section, Tally(files=len(files))
    define_macros(db)
    _check_time_format(db, mapping)
    shards = [
        open_shard(
            db,
            file,
            scratch,
            section.encoding,
            mapping.columns,
            mapping.heading,
            quote=section.quote,
            columns=section.columns,
            null_values=section.null_values,
        )
        for file in files
    ]
    batches = Batches(db, mapping, shards, build.project.folder, tally)
    # Today's bare date stands at noon, and has happened even in the morning.
    now, noon = literal(datetime.now(UTC)), f"on_day(date '{build.project.today()}', '12:00')"
    is_future = f"({mapping.time} > timestamptz {now} and {mapping.time} != {noon})"
    try:
        with machine_errors_explained():  # so that a full disk is not blamed on the files
            for cells in batches:
                _load_batch(build, batches, TypedRows(mapping, cells, is_future), table)
    except duckdb.Error as error:
        raise damaged(f"{mapping.heading} {section.path}", error) from None
    tally.refuse_if_too_bad(mapping)
    tally.record(build)


def refuse_longer(build: Build, mapping: Mapping, table: str, size: str, limit: int, what: str) -> None:
    """Stop if the SQL expression `size` passes a limit in any row."""
    longest = build.value(f"select max({size}) from {table}") or 0
    if longest > limit:
        found = what.format(f"{longest:,}")
        raise UserError(f"{mapping.heading} {mapping.section.path} has {found}; the limit is {limit:,}.")


def _check_time_format(db: Connection, mapping: Mapping) -> None:
    try:
        db.execute(f"select try_strptime('', {literal(mapping.section.time_format or '%Y')})")
    except duckdb.Error as error:
        raise damaged(f"{mapping.heading} time_format", error) from None


def _load_batch(build: Build, batches: Batches, rows: TypedRows, table: str) -> None:
    """Store every row and delete the bad ones: clean files are then converted in a single pass."""
    time, tally = rows.mapping.time, batches.tally
    build.db.execute(f"create or replace temp view typed as {rows.sql}")
    columns = [identifier(role.name) for role in rows.mapping.roles]
    columns.append(f"{time}::date as known_on" if time else "unreadable")
    read = build.value("select count(*) from raw")
    stored = build.value(
        f"insert into {table} by name select {', '.join(columns)} from typed where not forgotten"
    )
    if time:
        read_again_at(build, build.value(f"select min(epoch({time})) from {table} where {rows.is_future}"))
    deleted = build.value(f"delete from {table} where {rows.is_unusable}")
    tally.read += read
    if read > stored:
        tally.set_aside[FORGOTTEN] += read - stored
    if deleted or rows.doubts:
        _count_reasons(batches, rows)


def _count_reasons(batches: Batches, rows: TypedRows) -> None:
    tally = batches.tally
    tally.advice |= {finding.reason: finding.advice for finding in (*rows.faults, *rows.doubts)}
    tally.rules |= {doubt.reason for doubt in rows.doubts if doubt.is_rule}
    found = batches.db.execute(query("sources/set_aside")).fetchall()
    for reason, set_aside, number, count, examples in found:
        (tally.set_aside if set_aside else tally.doubts)[reason] += count
        for example in examples[: tally.room_for(reason)]:
            value = f": {example['value']!r}" if example["value"] else ""
            tally.examples[reason].append(batches.where(number, example["record"]) + value)
