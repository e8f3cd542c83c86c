"""Read a source's files into one table of typed roles, and account for every row."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import duckdb

from recsys_dagster.errors import UserError
from recsys_dagster.machine_errors import machine_errors_explained
from recsys_dagster.packaged import query
from recsys_dagster.project import Project
from recsys_dagster.sources.batches import Batches
from recsys_dagster.sources.cells import describe_cells
from recsys_dagster.sources.conditions import with_conditions
from recsys_dagster.sources.quoting import without_identity
from recsys_dagster.sources.results import SourceRead
from recsys_dagster.sources.roles import Mapping
from recsys_dagster.sources.rule_keys import count_rule_keys, require_rule_keys
from recsys_dagster.sources.shards import damaged, open_shard
from recsys_dagster.sources.stand_ins import name_stand_ins
from recsys_dagster.sources.tally import FORGOTTEN, Tally
from recsys_dagster.sources.typed_rows import TypedRows, empty_reason
from recsys_dagster.store import (
    Connection,
    fetch_value,
    identifier,
    literal,
)


def define_macros(db: Connection) -> None:
    db.execute(query("sources/values") + query("sources/times"))


def load(
    db: Connection,
    project: Project,
    result: SourceRead,
    mapping: Mapping,
    files: list[Path],
    table: str,
    scratch: Path,
) -> None:
    """Add the usable rows of `files` to `table`, which has a column for each role.

    A log's table also has `known_on`; any other has `unreadable`, the columns that could not be read, and
    with a condition `meets_condition`. With filters it has `meets`, one truth for each.
    """
    section, tally = mapping.section, Tally(files=len(files))
    define_macros(db)
    _check_time_format(db, mapping)
    mapping = with_conditions(db, mapping)
    layout = section.model_dump(include={"quote", "columns", "null_values"})
    shards = [
        open_shard(db, file, scratch, section.encoding, mapping.columns, mapping.heading, **layout)
        for file in files
    ]
    batches, parts = Batches(db, mapping, shards, project.folder, tally), []
    # Today's bare date stands at noon, and has happened even in the morning.
    now, noon = literal(datetime.now(UTC)), f"on_day(date '{project.today()}', '12:00')"
    is_future = f"({mapping.time} > timestamptz {now} and {mapping.time} != {noon})"
    try:
        # A full disk is not to be blamed on the files.
        with machine_errors_explained(), _in_zone(db, section.timezone or project.timezone, project.timezone):
            for in_text_file in batches:
                cells = describe_cells(batches, in_text_file, project.items)
                _load_batch(db, result, batches, TypedRows(mapping, cells, is_future), table)
                parts += count_rule_keys(db, mapping, shards)
            require_rule_keys(mapping, parts)
            if tally.is_too_bad(mapping):
                _advise_on_empties(batches)
    except duckdb.Error as error:
        raise damaged(f"{mapping.heading} {section.path}", error) from None
    tally.refuse_if_too_bad(mapping)
    tally.record(result)


def refuse_longer(db: Connection, mapping: Mapping, table: str, size: str, limit: int, what: str) -> None:
    """Stop if the SQL expression `size` passes a limit in any row."""
    longest = fetch_value(db, f"select max({size}) from {table}") or 0
    if longest > limit:
        found = what.format(f"{longest:,}")
        raise UserError(f"{mapping.heading} {mapping.section.path} has {found}; the limit is {limit:,}.")


def _check_time_format(db: Connection, mapping: Mapping) -> None:
    try:
        db.execute(f"select try_strptime('', {literal(mapping.section.time_format or '%Y')})")
    except duckdb.Error as error:
        raise damaged(f"{mapping.heading} time_format", error) from None


@contextmanager
def _in_zone(db: Connection, zone: str, project_zone: str) -> Iterator[None]:
    db.execute(f"set variable project_zone = {literal(project_zone)}; set timezone = {literal(zone)}")
    try:
        yield
    finally:
        db.execute(f"set timezone = {literal(project_zone)}")


def _load_batch(db: Connection, result: SourceRead, batches: Batches, rows: TypedRows, table: str) -> None:
    """Store every row and delete the bad ones: clean files are then converted in a single pass."""
    time, tally = rows.mapping.time, batches.tally
    db.execute(f"create or replace temp view typed as {rows.sql}")
    columns = [identifier(role.name) for role in rows.mapping.roles]
    columns.append(f"project_day({time}) as known_on" if time else "unreadable")
    columns += ["meets_condition"] if rows.mapping.condition and not time else []
    if filters := rows.mapping.parsed_filters:
        columns.append(f"[{', '.join(f'coalesce({one.sql}, false)' for one in filters)}] as meets")
    read = fetch_value(db, "select count(*) from raw")
    left_out = fetch_value(db, "select count(*) from typed where left_out and not forgotten")
    stored = fetch_value(
        db,
        f"insert into {table} by name select {', '.join(columns)} from typed where not (forgotten or left_out)",
    )
    if time:
        result.read_again_at(
            fetch_value(db, f"select min(epoch({time})) from {table} where {rows.is_future}")
        )
    deleted = fetch_value(db, f"delete from {table} where {rows.is_unusable}")
    tally.read += read
    if forgotten := read - stored - left_out:
        tally.set_aside[FORGOTTEN] += forgotten
    if deleted or left_out or rows.doubts:
        _count_reasons(batches, rows)


def _count_reasons(batches: Batches, rows: TypedRows) -> None:
    tally, quoted = batches.tally, without_identity if rows.mapping.is_about_people else repr
    tally.advice |= {finding.reason: finding.advice for finding in (*rows.faults, *rows.doubts)}
    tally.remedies |= {fault.reason: fault.remedy for fault in rows.faults if fault.remedy}
    tally.rules |= {doubt.reason for doubt in rows.doubts if doubt.is_rule}
    found = batches.db.execute(query("sources/set_aside")).fetchall()
    for reason, set_aside, number, count, examples in found:
        (tally.set_aside if set_aside else tally.doubts)[reason] += count
        tally.first_file.setdefault(reason, number)
        for example in examples[: tally.room_for(reason)]:
            value = f": {quoted(example['value'])}" if example["value"] else ""
            tally.examples[reason].append(batches.where(number, example["record"]) + value)


def _advise_on_empties(batches: Batches) -> None:
    mapping, tally = batches.mapping, batches.tally
    for role in mapping.roles:
        if role.need == "required" and (reason := empty_reason(role)) in tally.first_file:
            shard = batches.shards[tally.first_file[reason]]
            if remedy := name_stand_ins(batches.db, mapping, role, shard):
                tally.remedies[reason] = remedy
            if mapping.asset == "views" and role.kind == "id":
                is_filled = " and ".join(f"{identifier(column)} is not null" for column in role.columns)
                tally.advice[reason] = f"To leave such rows out, set [views] where = '{is_filled}'."
