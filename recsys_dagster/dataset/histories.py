"""What each user has viewed by the cutoff, coded as integers for the array work that follows."""

from datetime import date

from recsys_dagster.packaged import query
from recsys_dagster.project import Project
from recsys_dagster.sources.as_of import define_as_of
from recsys_dagster.sources.grades import define_graded_views
from recsys_dagster.store import Check, Connection, Table, create, fetch_value

NOTHING_AFTER_CUTOFF = Check("no_row_after_cutoff", "No view is after the end of the cutoff.")
# Without grades or repeats only first views are kept.
FIRST_VIEWS = """
    select
        user_code, viewed_code, 1 as grade, null::bigint as days_viewed, at_ms as first_ms,
        null::bigint as last_ms, 2 as last_word
    from history_rows"""


def has_feedback(project: Project) -> bool:
    """Whether more counts than each user's first view of each item."""
    return project.is_graded or project.ranking.repeats


def write_histories(db: Connection, project: Project, cutoff: date) -> Table:
    define_as_of(db, project, cutoff)
    for name in ("listed_users", "viewed_items", "devices"):
        create(db, name, f"dataset/{name}")
    if has_feedback(project):
        define_graded_views(db, project)
        create(db, "history_rows", "dataset/history_days")
        db.execute(query("dataset/first_plays"))
        db.execute(f"create view history_items as {query('dataset/history_items')}")
    else:
        create(db, "history_rows", "dataset/history_rows")
        db.execute(f"create view history_items as {FIRST_VIEWS}")
    if project.items:
        create(db, "history_series", "dataset/history_series")
    else:
        db.execute("create view history_series as select viewed_code, item_id as series from viewed_items")
    db.execute(query("dataset/history_lengths"))
    db.execute(f"create view user_histories as {query('dataset/user_histories')}")
    counts = "select count(*), count(*) filter (at_ms >= epoch_ms($end)) from history_rows"
    [(views, late)] = db.execute(counts, {"end": project.end_of(cutoff)}).fetchall()
    users = fetch_value(db, "select count(user_id) from listed_users")
    cold = fetch_value(db, "select count(user_id) from listed_users where history_length = 0")
    return Table(
        rows=-1 if has_feedback(project) else views,
        private=["grade"],
        figures={
            "users": users,
            "users_without_history": cold,
            "plays" if has_feedback(project) else "first_views": views,
        },
        problems={NOTHING_AFTER_CUTOFF.name: f"{late:,} views are after the cutoff" if late else None},
    )
