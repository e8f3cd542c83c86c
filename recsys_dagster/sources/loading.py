"""Read a source's files into one table of typed roles, and account for every row."""

from datetime import UTC, datetime
from pathlib import Path

import duckdb

from recsys_dagster.errors import UserError
from recsys_dagster.packaged import query
from recsys_dagster.sources.batches import Batches
from recsys_dagster.sources.conversion import SQL_TYPES, TIMES, Cell, convert
from recsys_dagster.sources.roles import Mapping, Role
from recsys_dagster.sources.shards import damaged, open_shard, plain
from recsys_dagster.sources.tally import EMPTY_ROW, FORGOTTEN, FUTURE, MALFORMED, REPEATED_HEADER, Tally
from recsys_dagster.store import Build, Connection, identifier, literal

ALWAYS_READABLE = ("label", "text", "list")
# A zero that was read as Unix time, or a placeholder such as 0001-01-01.
TOO_OLD = "< timestamptz '1971-01-01 00:00:00+00'"


def define_macros(db: Connection) -> None:
    db.execute(query("sources/values") + query("sources/times"))


def role_type(role: Role) -> str:
    return SQL_TYPES[role.kind] + ("[]" if role.is_list else "")


def load(build: Build, mapping: Mapping, files: list[Path], table: str, scratch: Path) -> None:
    """Add the usable rows of `files` to `table`, which has a column for each role.

    A log's table also has `known_on`; any other has `unreadable`, the columns that could not be read.
    """
    db, tally = build.db, Tally(files=len(files))
    define_macros(db)
    _check_time_format(db, mapping)
    shards = [
        open_shard(db, file, scratch, mapping.section.encoding, mapping.columns, mapping.heading)
        for file in files
    ]
    batches = Batches(db, mapping, shards, build.project.folder, tally)
    try:
        for cells in batches:
            _load_batch(build, batches, cells, table)
    except (duckdb.InvalidInputException, duckdb.ConversionException) as error:
        raise damaged(f"{mapping.heading} {mapping.section.path}", error) from None
    tally.set_aside = +tally.set_aside
    tally.refuse_if_too_bad(mapping)
    tally.record(build)


def _check_time_format(db: Connection, mapping: Mapping) -> None:
    try:
        db.execute(f"select try_strptime('', {literal(mapping.section.time_format or '%Y')})")
    except duckdb.Error as error:
        raise damaged(f"{mapping.heading} time_format", error) from None


def _load_batch(build: Build, batches: Batches, cells: dict[str, Cell], table: str) -> None:
    """Store every row and delete the bad ones: clean files are then converted in a single pass."""
    db, mapping, tally = build.db, batches.mapping, batches.tally
    future, doubts = _is_future(mapping, build), _doubts(mapping, cells, tally)
    db.execute(f"create or replace temp view typed as {_typed_rows(mapping, cells, future, doubts, tally)}")
    roles = ", ".join(identifier(role.name) for role in mapping.roles)
    last = f"{mapping.time}::date as known_on" if mapping.time else "unreadable"
    read = build.value("select count(*) from raw")
    stored = build.value(f"insert into {table} by name select {roles}, {last} from typed where not forgotten")
    tests = [f"{role.name} is null" for role in mapping.roles if role.need == "required" and role.columns]
    if mapping.time:
        tests += [f"{mapping.time} {TOO_OLD}", future]
        build.about.facts["next_time"] = build.value(f"""
            select least(min(epoch({mapping.time})) filter ({future}), $known::double) from {table}""",
            known=build.about.facts.get("next_time"))  # fmt: skip
    deleted = build.value(f"delete from {table} where {' or '.join(tests)}")
    tally.read += read
    tally.set_aside[FORGOTTEN] += read - stored
    if deleted or doubts:
        _count_reasons(batches)


def _is_future(mapping: Mapping, build: Build) -> str:
    """Today's bare date stands at noon, and has happened even in the morning."""
    now, noon = literal(datetime.now(UTC)), f"on_day(date '{build.project.today()}', '12:00')"
    return f"({mapping.time} > timestamptz {now} and {mapping.time} != {noon})"


def _value(role: Role, cells: dict[str, Cell]) -> str:
    values = [convert(cells[column], role.kind) for column in role.columns]
    if role.is_list:
        return f"[{', '.join(values)}]::{role_type(role)}"
    if len(values) > 1:
        return " || '|' || ".join(f"key_part({value})" for value in values)
    return values[0] if values else f"null::{role_type(role)}"


def _case(test: str, reason: str, value: str = "null") -> str:
    return f"when {test} then {{'reason': {literal(reason)}, 'value': left({value}::text, 40)}}"


def _unreadable(mapping: Mapping, role: Role, column: str, tally: Tally) -> str:
    """Name the reason, and note the setting that may cure it."""
    reason = f"{'empty, zero or unreadable' if role.kind == 'vector' else 'unreadable'} {column}"
    if role.kind in TIMES:
        tally.advice[reason] = f"If these are times, set {mapping.heading} time_format."
    elif role.kind == "id":
        tally.advice[reason] = "A spreadsheet or a float has rounded such IDs, or a quote is not closed."
    return reason


def _doubts(mapping: Mapping, cells: dict[str, Cell], tally: Tally) -> list[tuple[str, str, str]]:
    """Return the column, test and CASE branch for each value that a row can do without."""
    found = []
    for role in mapping.roles:
        for place, column in enumerate(role.columns, 1):
            if role.need != "required" and role.kind not in (*ALWAYS_READABLE, "id"):
                value = identifier(role.name) + (f"[{place}]" if role.is_list else "")
                test = f"{value} is null and not {cells[column].is_empty}"
                reason = _unreadable(mapping, role, column, tally)
                shown = "null" if mapping.asset == "users" or role.kind == "vector" else cells[column].sql
                found.append((column, test, _case(test, reason, shown)))
                if role.need == "rule":
                    tally.rule_doubts.add(reason)
    return found


def _typed_rows(
    mapping: Mapping, cells: dict[str, Cell], future: str, doubts: list[tuple[str, str, str]], tally: Tally
) -> str:
    first = cells[mapping.roles[0].columns[0]]
    names = [f"lower({cells[column].sql}) = {literal(plain(column))}" for column in mapping.columns[:2]]
    is_header = " and ".join(names) if first.in_text_file and len(names) > 1 else "false"
    faults = [
        _case("not parsed", MALFORMED),
        _case(" and ".join(cell.is_empty for cell in cells.values()), EMPTY_ROW),
        _case(is_header, REPEATED_HEADER),
    ]
    for role in mapping.roles:
        if role.need == "required" and role.columns:
            columns, lacks = " or ".join(role.columns), f"{role.name} is null"
            empty = " or ".join(cells[column].is_empty for column in role.columns)
            shown = cells[role.columns[0]].sql if role.kind in TIMES else "null"  # never an ID
            faults.append(_case(f"{lacks} and ({empty})", f"empty {columns}"))
            faults.append(_case(lacks, _unreadable(mapping, role, columns, tally), shown))
            if role.kind == "time":
                faults.append(_case(f"{role.name} {TOO_OLD}", f"{columns} before 1971", shown))
                faults.append(_case(future, FUTURE, shown))
    values = [_value(role, cells) for role in mapping.roles]
    values[0] = f"if({is_header}, null, {values[0]})"
    named = ", ".join(
        f"{value} as {identifier(role.name)}" for value, role in zip(values, mapping.roles, strict=True)
    )
    unreadable = ", ".join(f"if({test}, {literal(column)}, null)" for column, test, _ in doubts)
    reasons = ", ".join(f"case {case} end" for *_, case in doubts)
    is_personal = mapping.roles[0].name == "user_id"
    return f"""
        select
            *,
            {"coalesce(is_forgotten(user_id), false)" if is_personal else "false"} as forgotten,
            case {" ".join(faults)} end as fault,
            [{unreadable}]::varchar[] as unreadable,
            list_filter([{reasons}]::struct(reason text, value text)[], lambda one: one is not null) as doubts
        from (select *, {named} from raw)"""


def _count_reasons(batches: Batches) -> None:
    tally = batches.tally
    for reason, set_aside, number, rows, examples in batches.db.execute(
        query("sources/set_aside")
    ).fetchall():
        (tally.set_aside if set_aside else tally.doubts)[reason] += rows
        for example in examples[: tally.room_for(reason)]:
            value = f": {example['value']!r}" if example["value"] else ""
            tally.examples[reason].append(
                f"{batches.name(number)} {batches.shards[number].place(example['record'])}{value}"
            )


def refuse_longer(build: Build, mapping: Mapping, table: str, size: str, limit: int, what: str) -> None:
    """Stop if the SQL expression `size` passes a limit in any row."""
    longest = build.value(f"select max({size}) from {table}") or 0
    if longest > limit:
        raise UserError(
            f"{mapping.heading} {mapping.section.path} has {what.format(f'{longest:,}')}; the limit is {limit:,}."
        )
