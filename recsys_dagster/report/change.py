"""How the lists differ from the last that were built before them. Only the page shows it, never a table."""

from datetime import date

from recsys_dagster.packaged import query
from recsys_dagster.report.results import Row, rows
from recsys_dagster.store import Build
from recsys_dagster.store.reading import open_cutoff
from recsys_dagster.store.table import read_about

SAMPLE = 2000


def previous_lists(build: Build) -> tuple[date, str] | None:
    """Return the newest earlier cutoff that has lists, and their fingerprint."""
    earlier = [cutoff for cutoff in build.store.cutoffs("recommendations") if cutoff < build.cutoff]
    about = read_about(build.db, build.store, "recommendations", earlier[-1]) if earlier else None
    return (earlier[-1], about.fingerprint) if about else None


def change_since_last(build: Build) -> Row | None:
    previous = previous_lists(build)
    if not previous:
        return None
    one_in = 1 + build.inputs["recommendations"].about.facts["rows"] // (build.project.list_size * SAMPLE)
    sample = f"select user_id, item_id from recommendations where hash(user_id) % {one_in} = 0"
    earlier, _ = open_cutoff(build.project, build.store, previous[0], ["recommendations"])
    with earlier:
        build.db.register("lists_before", earlier.sql(sample).to_arrow_table())
    build.db.execute(f"create temp view lists_now as {sample}")
    change = rows(build, query("evaluation/list_change"))[0]
    return change | {"cutoff": previous[0]} if change["users"] else None
