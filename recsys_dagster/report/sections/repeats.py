"""Repeats and new titles apart, beside each user's own favourites."""

from typing import Any

from recsys_dagster.project import Project
from recsys_dagster.report.results import HEADLINE, Results, widest
from recsys_dagster.retrieval.simple_orders import OWN_FAVOURITES

TITLE = "Repeats and new titles"
ORDER = 15
PARTS = {
    "all": "All positives",
    "repeats:viewed before": "Repeats only",
    "repeats:new to the user": "New titles only",
}
SYSTEMS = ("served", OWN_FAVOURITES, "popularity")


def content(project: Project, results: Results) -> dict[str, Any] | None:
    if not results.figure(OWN_FAVOURITES):
        return None
    rows: list[dict[str, Any]] = [
        {
            "label": label,
            "figures": [results.figure(system, HEADLINE, part) for system in SYSTEMS],
            "gap": results.gap(OWN_FAVOURITES, HEADLINE, part),
        }
        for part, label in PARTS.items()
        if results.figure("served", HEADLINE, part)
    ]
    return {
        "systems": SYSTEMS,
        "rows": rows,
        "span": widest([row["gap"] for row in rows]),
        "viewed": results.figure("outcomes", "repeat_share"),
        "listed": [results.figure(system, f"repeat_share@{project.list_size}") for system in SYSTEMS],
    }
