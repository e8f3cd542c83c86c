"""Refuse ratings, watch times and actions that would be graded wrongly, and tell a time from a share."""

from recsys_dagster.errors import UserError
from recsys_dagster.packaged import query
from recsys_dagster.project import Project
from recsys_dagster.project.sources import Views
from recsys_dagster.sources.grades import is_time_watched
from recsys_dagster.sources.results import SourceRead
from recsys_dagster.sources.tally import ALWAYS_TOLERATED
from recsys_dagster.store import Connection, fetch_value

LONGEST_SHARE = 2  # a looping video passes 1, but not for most of its viewers
MANY_LOOPS = 5
TELLING_ROWS = 50
NAMED_ACTIONS = 10


def check_feedback(db: Connection, project: Project, result: SourceRead) -> None:
    """Check the table `views`. If its `watched` is a time, add the column `watched_per_duration`."""
    views = project.views
    assert views
    for role in ("rating", "watched"):
        if column := getattr(views, role):
            _refuse_unreadable(db, result, role, column)
    if views.action:
        _refuse_unknown_actions(db, views)
    if views.watched and (views.watched_per_duration or _looks_like_time(db, project, views, result)):
        db.execute(
            f"alter table views add watched_per_duration double default {views.watched_per_duration or 1}"
        )
    result.private += [role for role in ("rating", "watched", "action") if getattr(views, role)]


def check_time_watched(db: Connection, project: Project) -> None:
    """With `views` and `catalog`: stop if a time that was taken to be in the duration's unit cannot be."""
    views = project.views
    if not views or views.watched_per_duration or not is_time_watched(db):
        return
    shares = f"select count(*), quantile_disc(watched, 0.75), max(watched) from ({query('sources/shares_watched')})"
    [(rows, usual, most)] = db.execute(f"{shares} where watched > 0").fetchall()
    if rows and (usual > MANY_LOOPS or (rows >= TELLING_ROWS and most < views.watched_grades[0])):
        raise UserError(
            f"[views] watched ({views.watched}) is not in the unit of [items] duration: a longer play is {usual:.3g} "
            "times its title's length. Set watched_per_duration, such as 60 for seconds against minutes."
        )


def _refuse_unreadable(db: Connection, result: SourceRead, role: str, column: str) -> None:
    unreadable = result.figures.get(f"unreadable {column}", 0)
    if unreadable > max(ALWAYS_TOLERATED, fetch_value(db, f"select count({role}) from views")):
        about = next(note for note in result.notes if f"unreadable {column}" in note)
        raise UserError(f"[views] {role}: most of its values cannot be read: {about.partition(' in ')[2]}")


def _refuse_unknown_actions(db: Connection, views: Views) -> None:
    unknown = db.execute(query("sources/unknown_actions"), {"named": list(views.actions)}).fetchall()
    if unknown:
        counts = [
            f"{action[:40]!r} ({rows:,} row{'s' * (rows > 1)})" for action, rows in unknown[:NAMED_ACTIONS]
        ]
        more = f" and {len(unknown) - NAMED_ACTIONS:,} more" * (len(unknown) > NAMED_ACTIONS)
        raise UserError(
            f"[views] actions has no grade for {', '.join(counts)}{more} in the column {views.action}. "
            "Give each a grade, or leave its rows out with [views] where."
        )


def _looks_like_time(db: Connection, project: Project, views: Views, result: SourceRead) -> bool:
    """Whether the grades are set for a share, and most values are too large to be one."""
    sizes = f"select avg((watched > {LONGEST_SHARE})::integer), max(watched) from views where watched > 0"
    [(too_large, most)] = db.execute(sizes).fetchall()
    if views.watched_grades[0] >= 1 or (too_large or 0) <= 0.5:
        return False
    if 99 <= most <= 100 or not (project.items and project.items.duration):
        raise UserError(
            f"[views] watched ({views.watched}) goes up to {most:g}, so it is not a share of the title. For a "
            "percentage, set watched_grades = [25, 90]. For a time, set watched_grades in its own unit, or set "
            "[items] duration and [views] watched_per_duration."
        )
    result.notes.append(
        f"{views.watched} is too large for a share, so it is read as a time in the unit of [items] duration. "
        "If the units differ, set [views] watched_per_duration."
    )
    return True
