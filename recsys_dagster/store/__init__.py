"""DuckDB files and records: write, check, publish, read and prune. It knows no asset's logic."""

from recsys_dagster.store.checks import Check
from recsys_dagster.store.connection import Connection, connect, identifier, literal
from recsys_dagster.store.home import Store, Workspace
from recsys_dagster.store.queries import append, create, fetch_rows, fetch_value, has_table
from recsys_dagster.store.table import SourceTable, Table

__all__ = [
    "Check",
    "Connection",
    "SourceTable",
    "Store",
    "Table",
    "Workspace",
    "append",
    "connect",
    "create",
    "fetch_rows",
    "fetch_value",
    "has_table",
    "identifier",
    "literal",
]
