"""Write a published set's rows, and its entry, into the serving log."""

from recsys_dagster.delivery.manifest import Manifest
from recsys_dagster.packaged import query
from recsys_dagster.store import Connection, Store, literal
from recsys_dagster.store.files import atomically
from recsys_dagster.store.serving_log import ENTERED, IN_EVERY_ROW, Entry, rows_file


def log_rows(db: Connection, store: Store, manifest: Manifest) -> None:
    """Store `lists` with the features that ranked them."""
    store.initialise()
    with atomically(rows_file(store, manifest.publication)) as temporary:
        db.execute(
            f"copy ({query('delivery/logged_rows')}) to {literal(temporary)} "
            "(format parquet, compression zstd, use_tmp_file false, preserve_order false)",
            manifest.model_dump(include=set(IN_EVERY_ROW)),
        )


def entry_of(manifest: Manifest) -> Entry:
    return manifest.model_dump(include=set(ENTERED))
