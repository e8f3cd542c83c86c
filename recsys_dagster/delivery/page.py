"""What is published beside the lists, under the same newest rules."""

from contextlib import suppress
from datetime import date
from glob import escape

import duckdb

from recsys_dagster.delivery.period import Period
from recsys_dagster.lists.blocking import blocked_ids
from recsys_dagster.lists.editing import Editor
from recsys_dagster.lists.rule_check import NO_AUDIENCES, complaint, neighbour_breaks, rule_breaks
from recsys_dagster.lists.shelves.rules import define_pages
from recsys_dagster.lists.similar_items import apply_rules_to_neighbours
from recsys_dagster.packaged import query
from recsys_dagster.project import Project
from recsys_dagster.store import Connection, Store, fetch_value, has_table, literal
from recsys_dagster.store.serving_log import PAGE_LOGS, rows_file


def define_page(db: Connection, project: Project, editor: Editor) -> None:
    """Under the rules that `define_rules` gave."""
    if has_table(db, "neighbours"):
        apply_rules_to_neighbours(db, project)
    if has_table(db, "shelf_rows"):
        define_pages(db, project, editor, wanted="not coalesce(is_forgotten(user_id), false)")
        db.execute(query("delivery/pages"))


def define_page_in_force(db: Connection, store: Store, publication: str) -> None:
    """Define what `page_breaks` reads from a set's logs. `recsys status` names those that are damaged."""
    for kind, table in PAGE_LOGS.items():
        file = literal(escape(str(rows_file(store, publication, kind))))
        with suppress(duckdb.Error):
            db.execute(f"create temp view {table} as from read_parquet({file}, hive_partitioning = false)")


def page_breaks(db: Connection, project: Project, cutoff: date, period: Period) -> list[str]:
    """Return what the independent reading of the rules, or a block, has against the page."""
    found = []
    if has_table(db, "listed_neighbours"):
        breaks = neighbour_breaks(db, project, project.today(), period.served_from, period.valid_until)
        found.append(_among("neighbours", breaks | _blocked(db, "listed_neighbours")))
    if has_table(db, "shelved_rows"):
        defaults = "default_pages" if has_table(db, "default_pages") else NO_AUDIENCES
        start, end = period.served_from, period.valid_until
        breaks = rule_breaks(
            db, project, project.today(), start, "shelved_rows", end, defaults, cutoff, has_kinds=True
        )
        named = "(select unnest([series, reason_series]) as series from shelved_rows)"
        found.append(_among("shelves", breaks | (_blocked(db, named) if blocked_ids(project) else {})))
    return list(filter(None, found))


def _blocked(db: Connection, table: str) -> dict[str, int]:
    rows = fetch_value(db, f"select count(*) from {table} semi join blocked_series using (series)")
    return {"[publish] blocked": rows} if rows else {}


def _among(part: str, breaks: dict[str, int]) -> str | None:
    return f"{complaint(breaks)} among the {part}" if breaks else None
