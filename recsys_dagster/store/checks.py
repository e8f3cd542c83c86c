"""Checks that a table passes before it is published."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from recsys_dagster.errors import UserError

if TYPE_CHECKING:
    from recsys_dagster.store.build import Build


@dataclass(frozen=True)
class Check:
    name: str
    description: str
    find: Callable[[Build], str | None]
    """Returns what is wrong, or None. The text reaches the UI, so it never holds a user's ID."""
    on_failure: Literal["reject", "block", "warn"] = "reject"
    """`reject` publishes nothing; `block` publishes but stops the dependants; `warn` goes on."""


class RejectedError(UserError):
    """A table failed a check and was not published."""

    def __init__(self, asset: str, problems: dict[str, str | None]) -> None:
        failed = "; ".join(f"{name}: {problem}" for name, problem in problems.items() if problem)
        super().__init__(f"{asset} failed its checks and was not published. {failed}")
        self.problems = problems


def no_rows(name: str, description: str, offending_rows: str) -> Check:
    """Return a check that a query finds nothing."""

    def find(build: Build) -> str | None:
        count = build.value(f"select count(*) from (\n{offending_rows}\n)")
        return f"{count:,} rows break it" if count else None

    return Check(name, description, find)


def unique_keys(table: str, *columns: str) -> Check:
    keys = ", ".join(columns)
    return no_rows(
        "unique_keys",
        f"One row per ({keys}).",
        f"select {keys} from {table} group by all having count(*) > 1",
    )
