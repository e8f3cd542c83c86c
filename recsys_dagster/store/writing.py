"""Write an asset's file under a temporary name, check it, and only then put it in place."""

from collections.abc import Callable, Sequence
from pathlib import Path

import pyarrow as pa

from recsys_dagster.store.checks import Check, RejectedError
from recsys_dagster.store.connection import Connection, identifier, literal
from recsys_dagster.store.files import atomically, remove_partials
from recsys_dagster.store.queries import fetch_rows, fetch_value
from recsys_dagster.store.table import Table


def write_file[Kind: Table](
    db: Connection, path: Path, asset: str, fill: Callable[[], Kind], checks: Sequence[Check]
) -> Kind:
    """Let `fill` create tables in a new file, which replaces the old one only if it passes `checks`.

    The caller holds the asset's lock.
    """
    remove_partials(path)
    with atomically(path) as temporary:
        # A file that is only kept when whole needs no write-ahead log.
        db.execute(
            f"attach {literal(temporary)} as draft (type duckdb, recovery_mode no_wal_writes); use draft"
        )
        table = fill()
        table.name = asset
        table.problems = {check.name: check.complaint(db, table) for check in checks}
        if any(table.problems[check.name] for check in checks if check.on_failure == "reject"):
            raise RejectedError(asset, table.problems)
        _describe(db, table)
        db.execute("checkpoint draft; use memory; detach draft")
    pa.default_memory_pool().release_unused()  # or the next asset's peak would stand on this one's
    return table


def _describe(db: Connection, table: Table) -> None:
    """Store with the file all that the UI shows, so that reusing it costs no scan."""
    own = f"draft.{identifier(table.name)}"
    names = db.execute("select table_name from information_schema.tables where table_catalog = 'draft'")
    table.tables = sorted(name for (name,) in names.fetchall())
    table.columns = {name: kind for name, kind, *_ in db.execute(f"describe {own}").fetchall()}
    if table.rows < 0:
        table.rows = fetch_value(db, f"select count(*) from {own}")
    # Dagster's history cannot be edited, so a preview holds nothing that identifies a person.
    shown = [identifier(name) for name in table.columns if name not in (*table.private, "user_id")]
    cells = ", ".join(f"left({name}::text, 80) as {name}" for name in shown)
    table.preview = fetch_rows(db, f"select {cells} from {own} limit 5") if shown else []
    db.execute("create table draft._about as select ? as about", [table.model_dump_json()])
