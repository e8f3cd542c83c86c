"""Read published tables from outside a run."""

from collections.abc import Iterable
from datetime import date

from recsys_dagster.errors import UserError
from recsys_dagster.project import Project
from recsys_dagster.store.connection import Connection, connect
from recsys_dagster.store.home import Store
from recsys_dagster.store.table import Table, attach


def latest_cutoff(store: Store) -> date:
    """Return the newest cutoff that has lists."""
    built = store.cutoffs("recommendations")
    if not built:
        raise UserError(f"No cutoff is built in {store.home}. Build one with `recsys run --cutoff DATE`.")
    return built[-1]


def open_cutoff(
    project: Project, store: Store, cutoff: date, assets: Iterable[str] | None = None
) -> tuple[Connection, dict[str, Table]]:
    """Return a connection that reads `assets` (by default, all that are built) by name."""
    db = connect(project)
    return db, {name: attach(db, store, name, cutoff) for name in assets or store.assets(cutoff)}
