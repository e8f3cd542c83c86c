"""JSON leaves out what is null, so a key's absence from a row says nothing. From a whole dump, it does."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from difflib import get_close_matches

from recsys_dagster.errors import UserError
from recsys_dagster.sources.roles import Mapping, Role
from recsys_dagster.sources.shards import Shard, plain
from recsys_dagster.store import Connection

TELLING_ROWS = 20


@dataclass(frozen=True)
class Part:
    """One file's rows of one dump."""

    dated: date | None
    shard: Shard
    rows: int
    with_key: dict[str, int]
    """For each rule's column, how many of the rows have it, even as null."""


def count_rule_keys(db: Connection, mapping: Mapping, shards: list[Shard]) -> list[Part]:
    """Describe the batch that is defined as `typed`."""
    columns = mapping.rule_columns
    if not columns or all(shard.format != "jsonl" for shard in shards):
        return []
    is_dated = any(role.name == "dated" and role.columns for role in mapping.roles)
    dated = "dated" if is_dated else "null::date"
    counts = ", ".join(f"count_if(has_rule[{place}])" for place in range(1, len(columns) + 1))
    found = db.execute(f"""
        select {dated}, file_no, count(*), {counts} from typed
        where parsed {"and dated is not null" * is_dated} group by all order by all""").fetchall()
    return [
        Part(day, shards[number], rows, dict(zip(columns, with_key, strict=True)))
        for day, number, rows, *with_key in found
    ]


def require_rule_keys(mapping: Mapping, parts: list[Part]) -> None:
    dumps = defaultdict(list)
    for part in parts:
        dumps[part.dated].append(part)
    for role in mapping.rules:
        for column in role.columns:
            for dump in dumps.values():
                _require(mapping, role, column, dump)


def _require(mapping: Mapping, role: Role, column: str, dump: list[Part]) -> None:
    having = [part for part in dump if part.with_key[column]]
    usual = {plain(name) for part in having for name, _ in part.shard.columns} | set(
        map(plain, mapping.columns)
    )
    is_always_written = sum(part.rows for part in having) >= TELLING_ROWS and all(
        part.with_key[column] == part.rows for part in having
    )
    decides = role.kind == "flag" or role not in mapping.roles  # a flag, or a term of the condition
    for part in dump:
        if part.with_key[column]:
            continue
        strangers = [name for name, _ in part.shard.columns if plain(name) not in usual]
        alike = get_close_matches(column, strangers, n=1)
        is_dropped = is_always_written and decides and (strangers or part.rows >= TELLING_ROWS)
        if not having or alike or is_dropped:
            dated = f"the dump of {part.dated} in " if part.dated else ""
            renamed = f"Was it renamed to {alike[0]!r}? " if alike else ""
            raise UserError(
                f"{mapping.heading} {role.key}: no row of {dated}{part.shard.file} has the key {column!r}, so "
                f"its rule cannot be applied. {renamed}If every value is empty, write the key with null."
            )
