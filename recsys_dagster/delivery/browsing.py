"""One cutoff's tables, for a person who names them: in the shell or from Python."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date

import duckdb

from recsys_dagster.errors import UserError, suggestion
from recsys_dagster.lists.blocking import blocked_ids, define_blocked, hide_blocked
from recsys_dagster.lists.shelves.rules import hide_blocked_shelves
from recsys_dagster.lists.similar_items import close_up_neighbours
from recsys_dagster.project import Project
from recsys_dagster.store import has_table
from recsys_dagster.store.connection import Connection, identifier
from recsys_dagster.store.home import SOURCES, Store
from recsys_dagster.store.reading import latest_cutoff, open_cutoff
from recsys_dagster.store.serving_log import define_serving_log, define_shelf_log, publications
from recsys_dagster.store.table import Table

SORTED_FIRST = ("published_at", "user_id", "audience", "shelf_rank", "rank")


@dataclass(frozen=True)
class Browser:
    db: Connection
    store: Store
    cutoff: date
    assets: dict[str, Table]

    @property
    def names(self) -> list[str]:
        """Every asset's table and side table, and the serving log if anything was published."""
        names = [name for asset in self.assets.values() for name in asset.tables]
        names += ["shelf_log"] * has_table(self.db, "shelf_log")
        return sorted([*names, "serving_log"] if publications(self.store) else names)

    def whole_table(self, name: str) -> str:
        """Return a query for a table's rows, in an order that is always the same."""
        if name not in self.names:
            raise UserError(f"There is no table {name!r} at {self.cutoff}. {self._hint(name)}")
        columns = self.db.execute(f"describe {identifier(name)}").fetchall()
        # Vectors are slow to sort by, and no table needs them to tell its rows apart.
        keys = [column for column, kind, *_ in columns if not kind.startswith(("FLOAT[", "DOUBLE["))]
        first = ("item_id", "rank") if name == "similar_items" else SORTED_FIRST
        keys = [column for column in first if column in keys] + keys
        return f"select * from {identifier(name)} order by {', '.join(map(identifier, keys)) or 'all'}"

    @contextmanager
    def explaining_errors(self) -> Iterator[None]:
        """Turn the faults of a person's own query into messages."""
        try:
            yield
        except duckdb.Error as error:
            message = str(error)
            if message.startswith("Catalog Error: Table"):
                tables = self._unbuilt() or f"The tables at {self.cutoff}: {', '.join(self.names)}."
                message = f"{message.splitlines()[0]} {tables}"
            raise UserError(message) from None

    def _hint(self, name: str) -> str:
        if built := self.store.cutoffs(name) if name.isidentifier() else []:
            return f"It is built at {_span(built)}. Build this one with `recsys run --cutoff {self.cutoff}`."
        return self._unbuilt() or suggestion(name, self.names)

    def _unbuilt(self) -> str | None:
        if set(self.assets) - set(SOURCES):
            return None
        return f"{self.cutoff} is not built in {self.store.home}. Run `recsys run --cutoff {self.cutoff}`."


@contextmanager
def browsing(project: Project, store: Store, cutoff: date | None) -> Iterator[Browser]:
    """Open every table of `cutoff`, by default the newest that has lists, for reading only."""
    cutoff = cutoff or latest_cutoff(store)
    db, assets = open_cutoff(project, store, cutoff)
    with db:
        define_serving_log(db, store)
        define_shelf_log(db, store)
        if "recommendations" in assets:
            hide_blocked(db, project, cutoff)
        if blocked_ids(project):
            define_blocked(db, project)
            if "similar_items" in assets:
                close_up_neighbours(db, project, "from neighbour_titles")
            if "shelves" in assets:
                hide_blocked_shelves(db, project)
        yield Browser(db, store, cutoff, assets)


def _span(cutoffs: list[date]) -> str:
    if len(cutoffs) <= 3:
        return ", ".join(map(str, cutoffs))
    return f"{len(cutoffs)} cutoffs from {cutoffs[0]} to {cutoffs[-1]}"
