"""Checks that a table passes before it is published."""

from dataclasses import dataclass
from typing import Literal

from recsys_dagster.errors import UserError
from recsys_dagster.store.connection import Connection
from recsys_dagster.store.queries import fetch_value
from recsys_dagster.store.table import Table


@dataclass(frozen=True)
class Check:
    name: str
    description: str
    on_failure: Literal["reject", "block", "warn"] = "reject"
    """`reject` publishes nothing; `block` publishes but stops the dependants; `warn` goes on."""
    offending_rows: str | None = None
    """A query that must find nothing. Without one, the asset gives its own finding in `Table.problems`."""

    def complaint(self, db: Connection, table: Table) -> str | None:
        """Return what is wrong, or None. The text reaches the UI, so it never holds a user's ID."""
        if self.offending_rows is None:
            return table.problems[self.name]
        count = fetch_value(db, f"select count(*) from (\n{self.offending_rows}\n)")
        return f"{count:,} rows break it" if count else None


class RejectedError(UserError):
    """A table failed a check and was not published."""

    def __init__(self, asset: str, problems: dict[str, str | None]) -> None:
        failed = "; ".join(f"{name}: {problem}" for name, problem in problems.items() if problem)
        super().__init__(f"{asset} failed its checks and was not published. {failed}")
        self.problems = problems


def unique_keys(table: str, *columns: str) -> Check:
    keys = ", ".join(columns)
    repeats = f"select {keys} from {table} group by all having count(*) > 1"
    return Check("unique_keys", f"One row per ({keys}).", offending_rows=repeats)
