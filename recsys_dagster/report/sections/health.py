"""List health, and the change since the last cutoff."""

from typing import Any

from recsys_dagster.evaluation.list_health import MEANINGS, health_of_recommendations
from recsys_dagster.report.change import change_since_last
from recsys_dagster.report.results import SYSTEMS, Results, Row, facts_of, rows
from recsys_dagster.store import Build

TITLE = "Are the lists healthy?"
ORDER = 40


def content(build: Build) -> dict[str, Any] | None:
    systems, measured = _health(build), facts_of(build, "metrics")
    if "served" not in systems:
        return None
    settings = build.project.ranking
    reranked = (settings.discovery or settings.max_per_genre) and measured.get("served_order") == "ranker"
    return {
        "systems": systems,
        "meanings": {name: text for name, text in MEANINGS.items() if systems["served"][name] is not None},
        "listed": measured.get("listed"),
        "reranked": reranked,
        "cost": Results(build).gap("ranker"),
        "change": change_since_last(build),
    }


def served_health(build: Build) -> dict[str, float]:
    served = _health(build).get("served", {})
    return {name: served[name] for name in MEANINGS if served.get(name) is not None}


def _health(build: Build) -> dict[str, Row]:
    stored = build.project.learns_from_views
    found = rows(build, "from list_health") if stored else health_of_recommendations(build).to_pylist()
    return {system: row for system in SYSTEMS for row in found if row["system"] == system}
