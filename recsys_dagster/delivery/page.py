"""What is published beside the lists, under the same newest rules."""

from contextlib import suppress
from datetime import date
from glob import escape

import duckdb

from recsys_dagster.delivery.period import Period
from recsys_dagster.lists.rule_check import complaint, neighbour_breaks
from recsys_dagster.lists.similar_items import apply_rules_to_neighbours
from recsys_dagster.project import Project
from recsys_dagster.store import Connection, Store, fetch_value, has_table, literal
from recsys_dagster.store.serving_log import PAGE_LOGS, rows_file


def define_page(db: Connection, project: Project) -> None:
    """Follows `define_lists`, whose rules it applies."""
    if has_table(db, "neighbours"):
        apply_rules_to_neighbours(db, project)


def define_page_in_force(db: Connection, store: Store, publication: str) -> None:
    """Define what `page_breaks` reads from a set's logs. `recsys status` names those that are damaged."""
    for kind, table in PAGE_LOGS.items():
        file = literal(escape(str(rows_file(store, publication, kind))))
        with suppress(duckdb.Error):
            db.execute(f"create temp table {table} as from read_parquet({file}, hive_partitioning = false)")


def page_breaks(db: Connection, project: Project, cutoff: date, period: Period) -> list[str]:
    """Return what the independent reading of the rules, or a block, has against the page."""
    found = []
    if has_table(db, "listed_neighbours"):
        breaks = neighbour_breaks(db, project, project.today(), period.served_from, period.valid_until)
        found.append(_among("neighbours", breaks | _blocked(db, "listed_neighbours")))
    return list(filter(None, found))


def _blocked(db: Connection, table: str) -> dict[str, int]:
    rows = fetch_value(db, f"select count(*) from {table} semi join blocked_series using (series)")
    return {"[publish] blocked": rows} if rows else {}


def _among(part: str, breaks: dict[str, int]) -> str | None:
    return f"{complaint(breaks)} among the {part}" if breaks else None
