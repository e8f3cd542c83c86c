"""List health, and the change since the last cutoff."""

from datetime import date
from typing import Any

from recsys_dagster.evaluation.list_health import MEANINGS, in_words
from recsys_dagster.project import Project
from recsys_dagster.report.change import change_since_last
from recsys_dagster.report.results import Results
from recsys_dagster.report.run import Run
from recsys_dagster.store import (
    Connection,
    Store,
)

TITLE = "Are the lists healthy?"
ORDER = 40


def content(
    db: Connection, project: Project, store: Store, cutoff: date, results: Results, run: Run
) -> dict[str, Any] | None:
    systems = results.health
    if "served" not in systems:
        return None
    settings = project.ranking
    is_reranked = (
        settings.max_per_genre
        or (project.impressions and settings.fatigue)
        or ((settings.discovery or settings.genre_lean) and run.ranker.best_popularity)
    )
    return {
        "systems": systems,
        "meanings": {name: text for name, text in MEANINGS.items() if systems["served"][name] is not None},
        "in_words": in_words,
        "listed": run.metrics.listed,
        "reranked": is_reranked and run.ranker.served == "ranker",
        "cost": results.gap("ranker"),
        "change": change_since_last(db, project, store, cutoff, run.recommendations.rows),
    }
