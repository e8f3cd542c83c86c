"""A daily batch recommender on Dagster and DuckDB.

`read_table("recommendations")` returns the newest lists as a pandas DataFrame. See `recsys_dagster.api`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from recsys_dagster.errors import UserError

if TYPE_CHECKING:
    from recsys_dagster.api import list_cutoffs, list_tables, read_sql, read_table

__all__ = ["UserError", "list_cutoffs", "list_tables", "read_sql", "read_table"]


def __getattr__(name: str) -> Any:
    """Load a name on first use, which keeps Dagster and DuckDB out of `recsys --help`."""
    if name not in __dir__():
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{'definitions' if name == 'defs' else 'api'}"), name)


def __dir__() -> list[str]:
    return [*__all__, "defs"]  # `dagster -m recsys_dagster` looks for `defs` here
