"""Keep `[publish] blocked` titles out of stored lists wherever they are read, without building them again."""

from datetime import date

from recsys_dagster.lists.sentences import reason_replaced
from recsys_dagster.packaged import query
from recsys_dagster.project import Project
from recsys_dagster.sources.as_of import define_as_of
from recsys_dagster.store import Connection, literal
from recsys_dagster.store.item_columns import DETAILS, listed_columns


def blocked_ids(project: Project) -> tuple[str, ...]:
    return project.publish.blocked if project.publish else ()


def define_blocked(db: Connection, project: Project) -> None:
    """Define `blocked_series`. Blocking one item of a series blocks it all."""
    named = f"select unnest([{', '.join(map(literal, blocked_ids(project)))}]::text[]) as series"
    of_items = "union select series from catalog where item_id in (from named)" if project.items else ""
    db.execute(
        f"create or replace temp table blocked_series as with named as ({named}) from named {of_items}"
    )


def hide_blocked(db: Connection, project: Project, cutoff: date) -> None:
    """Redefine a cutoff's attached lists without the blocked titles, closed up from the reserve."""
    if not blocked_ids(project):
        return
    define_blocked(db, project)
    define_as_of(db, project, cutoff)
    for name in ("reserve", "default_lists", "recommendations"):
        db.execute(f"alter view temp.{name} rename to stored_{name}")
    db.execute(
        query("lists/unblocked").format(
            columns=listed_columns(project),
            unnamed=reason_replaced(project, for_you="reason_series in (from blocked_series)"),
            details=DETAILS * bool(project.items),
        )
    )
