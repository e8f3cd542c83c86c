"""DuckDB files: publish, read, prune."""

from recsys_dagster.store.build import Build
from recsys_dagster.store.checks import Check
from recsys_dagster.store.connection import Connection, connect, identifier, literal
from recsys_dagster.store.home import Store
from recsys_dagster.store.table import Table

__all__ = ["Build", "Check", "Connection", "Store", "Table", "connect", "identifier", "literal"]
