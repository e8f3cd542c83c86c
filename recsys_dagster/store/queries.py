"""Short ways to write and read through a connection."""

from typing import Any

import pyarrow as pa

from recsys_dagster.packaged import query
from recsys_dagster.store.connection import Connection, identifier

Row = dict[str, Any]


def create(db: Connection, name: str, sql_file: str, /, **parameters: object) -> None:
    """Store the result of `sql/<sql_file>.sql` as a table."""
    db.execute(f"create table {identifier(name)} as {query(sql_file)}", parameters)


def append(db: Connection, name: str, rows: pa.Table) -> None:
    """Add rows to a table, which the first call creates."""
    db.register("_appended", rows)
    db.execute(f"create table if not exists {identifier(name)} as from _appended limit 0")
    db.execute(f"insert into {identifier(name)} by name from _appended")
    db.unregister("_appended")


def fetch_value(db: Connection, sql: str, /, **parameters: object) -> Any:
    """Return the one value that a query gives."""
    return db.execute(sql, parameters).fetchall()[0][0]


def has_table(db: Connection, name: str) -> bool:
    """Return whether a table or view of this name is attached or defined."""
    return (name,) in db.execute("show tables").fetchall()


def fetch_rows(db: Connection, sql: str, /, **parameters: object) -> list[Row]:
    return db.sql(sql, params=parameters).to_arrow_table().to_pylist()
