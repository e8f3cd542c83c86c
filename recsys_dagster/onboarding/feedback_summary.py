"""What `recsys check` says of a log's grades and repeats."""

from collections.abc import Iterator

from recsys_dagster.packaged import query
from recsys_dagster.project import Project
from recsys_dagster.sources.grades import GRADE_NAMES, LEFT, define_graded_views
from recsys_dagster.store import Connection, fetch_value

MANY_REPEATS = 0.15


def feedback_lines(db: Connection, project: Project) -> Iterator[str]:
    """`db` has the sources attached."""
    define_graded_views(db, project)
    if project.is_graded:
        counts = dict(db.execute("select grade, count(*) from graded_views group by grade").fetchall())
        for grade, name in GRADE_NAMES.items():
            rows = counts.get(grade, 0)
            yield f"Grade {grade:>2}, {name}: {rows:,} rows ({rows / max(sum(counts.values()), 1):.1%})."
        if max(counts, default=LEFT) <= LEFT:
            yield "No row is a view, so there is nothing to learn from. Do the grades fit the columns' scales?"
    share = fetch_value(db, query("onboarding/repeat_share")) or 0
    is_overlooked = share >= MANY_REPEATS and project.learns_from_views and not project.ranking.repeats
    yield (
        f"Repeats: {share:.1%} of views are of an item that the user viewed on an earlier day."
        + " To list such titles again, set [ranking] repeats = true." * is_overlooked
    )
