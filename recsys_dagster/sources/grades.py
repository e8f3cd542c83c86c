"""The grade of each row of the log. It is worked out as rows are used, so the archive holds only what was read."""

from collections.abc import Sequence

from recsys_dagster.packaged import query
from recsys_dagster.project import Project
from recsys_dagster.store import Connection, literal

DISLIKED, LEFT, VIEWED, LIKED, LOVED = -1, 0, 1, 2, 3
GRADE_NAMES = {
    DISLIKED: "disliked",
    LEFT: "left early",
    VIEWED: "viewed",
    LIKED: "finished or liked",
    LOVED: "loved",
}


def define_graded_views(db: Connection, project: Project) -> None:
    """Define `graded_views`: the rows of `views` with their `grade`, and how much of the title was `watched`.

    Where `watched` is a time, `catalog` must be attached too.
    """
    rows, each = "select *, null::double as watched from views", []
    if (views := project.views) and views.is_graded:
        read = db.sql("from views").columns  # a table that was read before a role was mapped lacks it
        if views.rating and "rating" in read:
            each.append(_steps("rating", views.rating_grades, below=DISLIKED))
        if views.watched and "watched" in read:
            rows = query("sources/shares_watched") if is_time_watched(db) else "from views"
            each.append(_steps("watched", views.watched_grades, below=LEFT))
        if views.action and "action" in read:
            cases = " ".join(
                f"when {literal(action)} then {grade}" for action, grade in views.actions.items()
            )
            each.append(f"case action {cases} end")
    grades = ", ".join(each)
    grade = f"if(least({grades}) < 0, {DISLIKED}, coalesce(greatest({grades}), {VIEWED}))" if each else VIEWED
    db.execute(
        f"create or replace temp view graded_views as select *, ({grade})::tinyint as grade from ({rows})"
    )


def is_time_watched(db: Connection) -> bool:
    """Whether `watched` was found to be a time, when the log was read."""
    return "watched_per_duration" in db.sql("from views").columns


def _steps(column: str, least: Sequence[float], below: int) -> str:
    cases = [f"when {column} >= '{value}'::double then {grade}" for grade, value in enumerate(least, VIEWED)]
    return f"case {' '.join(reversed(cases))} when {column} is not null then {below} end"
