"""The parts of a proposed `where` or `eligible_if`."""

import re
from collections.abc import Iterable

from recsys_dagster.onboarding.proposal.names import snake_case
from recsys_dagster.onboarding.proposal.tables import Column
from recsys_dagster.store import identifier, literal

YES, NO = "true|t|yes|y|1|1_0", "false|f|no|n|0|0_0"


def matching(values: Iterable[str], words: str) -> list[str]:
    """Return the values that are one of `words` in snake case. -1 is no flag, although its digit is."""
    return [one for one in values if one[0] != "-" and re.fullmatch(words, snake_case(one))]


def among(column: Column, values: Iterable[str]) -> str:
    listed = ", ".join(map(literal, sorted({value.lower() for value in values})))
    return f"lower({sql_name(column)}::text) in ({listed})"


def none_of(column: Column, values: Iterable[str]) -> str:
    return f"({among(column, values)}) is not true"


def sql_name(column: Column) -> str:
    """A name with an underscore is no word of SQL, and reads better bare."""
    return (
        column.name
        if re.fullmatch(r"(?!current_)[a-z]+(_[a-z0-9]+)+", column.name)
        else identifier(column.name)
    )


def setting(key: str, *tests: str) -> str:
    return f"{key}={' and '.join(tests)}"
