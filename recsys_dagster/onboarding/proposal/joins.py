"""Which columns identify a table's rows, and which share values with another table."""

import re

from recsys_dagster.onboarding.proposal.names import named
from recsys_dagster.onboarding.proposal.tables import MOSTLY, Column, Surveyed

NOBODY = r"(?i)-1|[0-]{32,36}|guest|anon(ymous)?"


def placeholders(column: Column) -> dict[str, int]:
    """Return the IDs that stand for none, with their counts. 0 does if it is by far the most frequent."""
    others = [count for value, count in column.common.items() if value not in ("0", "0.0")] or [0]
    most = max(2 * max(others), 3)
    return {
        value: count
        for value, count in column.common.items()
        if re.fullmatch(NOBODY, value) or (value in ("0", "0.0") and count > most)
    }


def possible_ids(table: Surveyed) -> list[Column]:
    told = named(table.columns, "user", "item", "key")
    return [
        one
        for one in table.columns
        if one.nested < 0.5
        and (one in told or (one.times < MOSTLY and one.spaced < 0.5 and one.length < 200 and one.flags < 1))
    ]


def is_unique(table: Surveyed, column: Column) -> bool:
    """Whether nearly every row of a dump has its own value. An item may have a row for each offer or region."""
    within = named(table.columns, "snapshot", "offer")
    if not named(table.columns, "user"):
        within += named(table.columns, "rights_region", "region", "place")[:1]
    keys = ", ".join(one.sql for one in [column, *within])
    rows = f"(from {table.relation} where {column.sql} is not null limit 200000)"
    return column.full > 0.5 and bool(
        table.value(f"select count(distinct row({keys})) / count(*) from {rows}") > MOSTLY
    )


def shared(table: Surveyed, column: Column, other: Surveyed, key: Column) -> float:
    """Return the share of a column's IDs that a key has, times the share of the keys that the column has."""
    ids = "select distinct text_id({}, true) as id from {}".format
    sql = f"""
        select count(*) filter (one.id = other.id) ** 2 / nullif(count(one.id) * count(other.id), 0)
        from ({ids(column.sql, table.relation)}) as one
        full join ({ids(key.sql, other.relation)}) as other on one.id = other.id"""
    return float(table.value(sql) or 0)


def possible_keys(table: Surveyed) -> list[Column]:
    """Return the columns by which a log could name this table's rows."""
    told = [one for one in named(table.columns, "key", "item") if not named([one], "title")][:4]
    keys = dict.fromkeys([*told, *possible_ids(table)[:3], *named(table.columns, "title")[:1]])
    return [key for key in keys if is_unique(table, key)]
