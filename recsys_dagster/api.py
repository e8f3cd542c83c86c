"""Read what a run has built, as pandas DataFrames.

In every function, `project` and `home` default to RECSYS_PROJECT and RECSYS_HOME, and `cutoff` to the
newest that has lists. Nothing here builds or changes a table, or holds a file open afterwards.
"""

from contextlib import AbstractContextManager
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from recsys_dagster.delivery.browsing import Browser, browsing
from recsys_dagster.errors import UserError
from recsys_dagster.workspace import open_workspace

if TYPE_CHECKING:
    from pandas import DataFrame

Cutoff = date | str | None
Location = Path | str | None


def read_table(
    name: str, cutoff: Cutoff = None, *, project: Location = None, home: Location = None
) -> DataFrame:
    """Return an asset's table, or one of its side tables."""
    with _open(cutoff, project, home) as tables:
        return tables.db.execute(tables.whole_table(name)).df()


def read_sql(
    query: str,
    cutoff: Cutoff = None,
    *,
    parameters: dict[str, object] | None = None,
    project: Location = None,
    home: Location = None,
) -> DataFrame:
    """Return the result of DuckDB SQL over a cutoff's tables. `parameters` fill each `$name`."""
    with _open(cutoff, project, home) as tables, tables.explaining_errors():
        return tables.db.execute(query, parameters).df()


def list_tables(cutoff: Cutoff = None, *, project: Location = None, home: Location = None) -> list[str]:
    """Return the names of the tables that a cutoff has."""
    with _open(cutoff, project, home) as tables:
        return tables.names


def list_cutoffs(*, project: Location = None, home: Location = None) -> list[date]:
    """Return the cutoffs that have lists, oldest first."""
    return open_workspace(project, home).store.cutoffs("recommendations")


def _open(cutoff: Cutoff, project: Location, home: Location) -> AbstractContextManager[Browser]:
    try:  # a datetime or a pandas Timestamp counts as its date
        day = date.fromisoformat(str(cutoff).partition(" ")[0]) if cutoff else None
    except ValueError:
        raise UserError(f"The cutoff {cutoff!r} is not a date such as 2024-06-30.") from None
    workspace = open_workspace(project, home)
    return browsing(workspace.project, workspace.store, day)
