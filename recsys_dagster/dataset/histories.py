"""What each user has viewed by the cutoff, coded as integers for the array work that follows."""

from recsys_dagster.packaged import query
from recsys_dagster.sources.as_of import define_as_of
from recsys_dagster.store import Build, Check


def write_histories(build: Build) -> None:
    db = build.db
    define_as_of(db, build.project, build.cutoff)
    build.create("listed_users", "dataset/listed_users")
    build.create("viewed_items", "dataset/viewed_items")
    if "catalog" in build.inputs:
        db.execute("""create table history_series as
                      select viewed_code, coalesce(viewed_items.series, items_now.series, item_id) as series
                      from viewed_items left join items_now using (item_id)""")
    else:
        db.execute("create view history_series as select viewed_code, item_id as series from viewed_items")
    build.create("devices", "dataset/devices")
    build.create("history_rows", "dataset/history_rows")
    db.execute(query("dataset/history_lengths"))
    db.execute(f"create view user_histories as {query('dataset/user_histories')}")

    views = build.about.facts["rows"] = build.value("select count(*) from history_rows")
    users, cold = db.execute(
        "select count(user_id), count(user_id) filter (history_length = 0) from listed_users"
    ).fetchall()[0]
    build.figures(users=users, users_without_history=cold, first_views=views)


def _after_cutoff(build: Build) -> str | None:
    end = build.project.end_of(build.cutoff)
    count = build.value("select count(*) from history_rows where at_ms >= epoch_ms($end)", end=end)
    return f"{count:,} views are after the cutoff" if count else None


NOTHING_AFTER_CUTOFF = Check("no_row_after_cutoff", "No view is after the end of the cutoff.", _after_cutoff)
