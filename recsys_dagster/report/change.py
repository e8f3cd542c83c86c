"""How the lists differ from the last that were built before them. Only the page shows it, never a table."""

from datetime import date

from recsys_dagster.packaged import query
from recsys_dagster.project import Project
from recsys_dagster.store import (
    Connection,
    Store,
    fetch_rows,
)
from recsys_dagster.store.queries import Row
from recsys_dagster.store.reading import open_cutoff
from recsys_dagster.store.table import peek

SAMPLE = 2000


def previous_lists(db: Connection, store: Store, cutoff: date) -> tuple[date, str] | None:
    """Return the newest earlier cutoff that has lists, and their fingerprint."""
    earlier = [day for day in store.cutoffs("recommendations") if day < cutoff]
    about = peek(db, store, "recommendations", earlier[-1]) if earlier else None
    return (earlier[-1], about.fingerprint) if about else None


def change_since_last(db: Connection, project: Project, store: Store, cutoff: date, rows: int) -> Row | None:
    previous = previous_lists(db, store, cutoff)
    if not previous:
        return None
    one_in = 1 + rows // (project.list_size * SAMPLE)
    sample = f"select user_id, item_id from recommendations where hash(user_id) % {one_in} = 0"
    earlier, _ = open_cutoff(project, store, previous[0], ["recommendations"])
    with earlier:
        db.register("lists_before", earlier.sql(sample).to_arrow_table())
    db.execute(f"create temp view lists_now as {sample}")
    change = fetch_rows(db, query("report/list_change"))[0]
    return change | {"cutoff": previous[0]} if change["users"] else None
