"""Write a published set's rows, and its entry, into the serving log."""

from pathlib import Path

from recsys_dagster.delivery.manifest import Manifest
from recsys_dagster.packaged import query
from recsys_dagster.store import Connection, Store, has_table, literal
from recsys_dagster.store.files import atomically
from recsys_dagster.store.serving_log import ENTERED, IN_EVERY_ROW, PAGE_LOGS, Entry, rows_file


def log_rows(db: Connection, store: Store, manifest: Manifest) -> None:
    """Store `lists` with the features that ranked them, and the rest of the page."""
    store.initialise()
    marks = manifest.model_dump(include={"publication", "cutoff"})
    for kind, table in PAGE_LOGS.items():
        if has_table(db, table):
            rows = f"select $publication as publication, $cutoff::date as cutoff, * from {table}"
            _copy(db, rows, rows_file(store, manifest.publication, kind), **marks)
    premieres = "union all by name from premiere_features" * has_table(db, "premieres")
    db.execute(f"create temp view offered_features as from listed_features {premieres}")
    in_every_row = manifest.model_dump(include=set(IN_EVERY_ROW))
    _copy(db, query("delivery/logged_rows"), rows_file(store, manifest.publication), **in_every_row)


def _copy(db: Connection, rows: str, file: Path, **parameters: object) -> None:
    with atomically(file) as temporary:
        db.execute(
            f"copy ({rows}) to {literal(temporary)} "
            "(format parquet, compression zstd, use_tmp_file false, preserve_order false)",
            parameters,
        )


def entry_of(manifest: Manifest) -> Entry:
    return manifest.model_dump(include=set(ENTERED))
