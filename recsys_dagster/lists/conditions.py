"""Which items meet each `where` of the project file's page."""

from datetime import date

from recsys_dagster.packaged import query
from recsys_dagster.store import Connection, has_table, literal

NONE = "select '' as condition, [''] as item_ids where false"


def define_conditions(db: Connection, day: date) -> dict[str, str]:
    """Make them readable to `meets`, and return a digest of each one's items. `catalog` may be attached."""
    rows = (
        query("lists/met_conditions").format(day=literal(day)) if has_table(db, "item_conditions") else NONE
    )
    db.execute(f"create or replace temp table met_conditions as {rows}")
    return dict(db.execute("select condition, md5(item_ids::json) from met_conditions").fetchall())


def meets(condition: str) -> str:
    """Return SQL for whether a row's `item_id` does."""
    return (
        f"(item_id in (select unnest(item_ids) from met_conditions where condition = {literal(condition)}))"
    )
