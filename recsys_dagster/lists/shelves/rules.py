"""Stored shelves under the rules, blocks, pins and quotas of the day that they are shown."""

from datetime import date, timedelta

from recsys_dagster.dataset.barred import define_viewed_since
from recsys_dagster.lists.conditions import meets
from recsys_dagster.lists.editing import Editor, Lists
from recsys_dagster.packaged import query
from recsys_dagster.project import Project
from recsys_dagster.project.page import OF_VIEWED_KINDS
from recsys_dagster.store import Connection, fetch_rows, literal
from recsys_dagster.store.item_columns import AUDIENCE, shelf_columns
from recsys_dagster.store.queries import Row

PLAYABLE = "join playable using (audience, series) anti join {} using (user_id, series)"
SHARED = ("user_code", "shelf", "shelf_rank", "heading_code", "size", "min_size")
NOT_ELSEWHERE = """not exists (
    from page_pool as other where other.user_code = short_lists.user_code and other.series = supply.series)"""


def define_next_episodes(db: Connection, project: Project) -> None:
    """By the rules that `db` holds."""
    define_viewed_since(db, project, "disliked_titles", date.max)
    db.execute(f"create or replace temp table next_episodes as {_query('next_episodes')}")


def define_pages(db: Connection, project: Project, editor: Editor, wanted: str) -> None:
    """Define the view `pages`, for the owners that the SQL `wanted` picks. The shelves are as they were built."""
    shelves = fetch_rows(
        db, "select distinct shelf, kind, condition, size from shelf_headings order by shelf"
    )
    db.execute(f"create or replace temp table page_owners as {_query('page_owners').format(wanted=wanted)}")
    rows = f"select *, null::text as placed_by from ({_allowed(db, project, editor, shelves)})"
    unbuilt = {edit.shelf for edit in (*editor.pins, *editor.quotas)} - {
        None,
        *(one["shelf"] for one in shelves),
    }
    editor.notes += [
        f"WARNING: The shelf {name!r} is not built yet, so its pins and quotas wait for `recsys run`."
        for name in sorted(map(str, unbuilt))
    ]
    if edited := [shelf for shelf in shelves if editor.acts_on(shelf["shelf"])]:
        db.execute(f"create temp table page_pool as {rows}")
        for shelf in edited:
            _edit(db, editor, shelf)
        rows = "from page_pool"
    columns = "user_code, shelf_rank, heading_code, rank, series, item_id, placed_by"
    db.execute(
        f"create or replace temp table page_rows as select {columns} from ({_query('closed_up').format(rows=rows)})"
    )
    db.execute(f"drop table if exists page_pool; create or replace temp view pages as {_query('page')}")


def hide_blocked_shelves(db: Connection, project: Project) -> None:
    """Redefine the attached shelves without `blocked_series`, closed up from the reserve."""
    unblocked = """from stored_shelf_reserve anti join blocked_series using (series)
                   where coalesce(reason_series not in (from blocked_series), true)"""
    db.execute(f"""
        alter view temp.shelf_reserve rename to stored_shelf_reserve;
        create temp view shelf_reserve as {_query("closed_up").format(rows=unblocked)};
        create or replace temp view shelves as
        select user_id, {shelf_columns(project)} from shelf_reserve where user_id is not null;
        create or replace temp view default_shelves as
        select audience, age, offers, nullif(region, '') as region, {shelf_columns(project, AUDIENCE)}
        from shelf_reserve join shelf_audiences on audience = default_of""")


def _allowed(db: Connection, project: Project, editor: Editor, shelves: list[Row]) -> str:
    kinds = {shelf["kind"] for shelf in shelves}
    joins = {f"kind not in {OF_VIEWED_KINDS}": PLAYABLE.format("barred_titles")}
    if "again" in kinds:
        define_viewed_since(
            db, project, "resting_titles", editor.cutoff - timedelta(days=project.ranking.rest_days)
        )
        joins["kind = 'again'"] = PLAYABLE.format("resting_titles")
    if "next_episode" in kinds:
        define_next_episodes(db, project)
        joins["kind = 'next_episode'"] = "join next_episodes using (user_id, series)"
    conditions = " and ".join(
        f"(shelf != {literal(shelf['shelf'])} or {_still_meets(editor, shelf)})"
        for shelf in shelves
        if shelf["condition"]
    )
    parts = (
        _query("allowed").format(kinds=test, joins=sql, conditions=conditions or "true")
        for test, sql in joins.items()
    )
    return "\nunion all\n".join(parts)


def _still_meets(editor: Editor, shelf: Row) -> str:
    """A condition that has left the project file can no longer be judged."""
    return meets(shelf["condition"]) if shelf["condition"] in editor.conditions else "true"


def _edit(db: Connection, editor: Editor, shelf: Row) -> None:
    """A quota adds only to a shelf whose heading is true of any popular title. A pin leaves the others."""
    own = f"shelf = {literal(shelf['shelf'])}"
    may_add = _still_meets(editor, shelf) if shelf["kind"] in ("for_you", "popular") else "false"
    rows = f"select * exclude (placed_by) from page_pool where {own}"
    edited = editor.edit(
        Lists(rows, shelf["size"], shelf["shelf"], SHARED, "shelf_rank", may_add, NOT_ELSEWHERE), "edited"
    )
    db.execute(f"""
        delete from page_pool where {own} or (user_code, series) in (select (user_code, series) from edited);
        insert into page_pool by name {edited};
        drop table edited""")


def _query(name: str) -> str:
    return query(f"lists/shelves/{name}")
