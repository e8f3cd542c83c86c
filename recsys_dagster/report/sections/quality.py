"""The systems side by side, with the protocol."""

from typing import Any

from recsys_dagster.evaluation.scorecard import HEADLINE_K, Metrics
from recsys_dagster.project import Project
from recsys_dagster.report.charts import bars
from recsys_dagster.report.results import HEADLINE, Results, widest
from recsys_dagster.statistics.ranking_metrics import UserMetrics

TITLE = "Is it better than something simple?"
ORDER = 10
MEANINGS = {
    "served": "the lists that users get",
    "ranker": "the model's order, before re-ranking",
    "popularity": "most viewed lately",
    "cosine": "nearest to the user by text",
    "own_favourites": "what each user viewed most",
}


def content(project: Project, results: Results, metrics: Metrics) -> dict[str, Any] | None:
    means = results.headlines()
    if not means:
        return None
    sizes = sorted({HEADLINE_K, project.list_size})
    names = [f"{name}@{k}" for k in sizes for name in reversed(UserMetrics._fields)]
    gaps = [gap for metric in names for system in means if (gap := results.gap(system, metric))]
    scales = [
        system for system, *key in results.figures if key == [HEADLINE, "all", "all"] and system not in means
    ]
    return {
        "results": results,
        "systems": {system: MEANINGS[system] for system in means},
        "scales": scales,
        "metrics": names,
        "headline": HEADLINE,
        "gaps": gaps,
        "span": widest([gap for gap in gaps if gap["metric"] == HEADLINE]),
        "chart": bars(means, "{:.4f}".format, strong="served"),
        "protocol": metrics.protocol,
    }
