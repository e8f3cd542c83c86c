"""The independent rule check, as the checks that lists pass before they are stored."""

from datetime import date

from recsys_dagster.lists.rule_check import complaint, rule_breaks
from recsys_dagster.packaged import query
from recsys_dagster.project import Project
from recsys_dagster.store import Check, Connection

LIST_CHECKS = [
    Check("nothing_unavailable", "Rights, regions, flags, age and offers hold, recomputed from the sources."),
    Check(
        "nothing_seen", "No list holds a title that its user dislikes, or has viewed and may not get again."
    ),
    Check("unique_keys", "No list holds a title twice."),
]


def list_problems(db: Connection, project: Project, cutoff: date) -> dict[str, str | None]:
    """Return the complaint of each of the LIST_CHECKS, or None."""
    lists = f"(\n{query('lists/listed_items').format(list_size=project.list_size)})"
    breaks = rule_breaks(db, project, cutoff, project.end_of(cutoff), lists, default_lists="default_lists")
    return problems_of(breaks)


def problems_of(breaks: dict[str, int]) -> dict[str, str | None]:
    own = {"nothing_seen": ("seen", "disliked", "episode_seen"), "unique_keys": ("series_twice",)}
    problems = {
        check: complaint({rule: breaks.pop(rule) for rule in rules if rule in breaks})
        for check, rules in own.items()
    }
    return problems | {"nothing_unavailable": complaint(breaks)}
