"""Where positives are lost, and what each route finds."""

from typing import Any

from recsys_dagster.evaluation.funnel import LOSSES
from recsys_dagster.evaluation.scorecard import Metrics
from recsys_dagster.project import Project
from recsys_dagster.report.charts import bars
from recsys_dagster.report.results import Results
from recsys_dagster.store import (
    Connection,
    fetch_rows,
)

TITLE = "Where are the misses lost?"
ORDER = 20


def content(db: Connection, project: Project, results: Results, metrics: Metrics) -> dict[str, Any] | None:
    if "funnel" not in metrics.tables:
        return None
    stages = {row["stage"]: row["positives"] for row in fetch_rows(db, "from funnel")}
    total = sum(stages.values())
    if not total:
        return None
    worst = max(LOSSES, key=stages.__getitem__)
    routes = {
        system.removeprefix("route_"): (
            row["value"],
            (results.figure(system, "unique_share", positives="candidates") or {}).get("value"),
        )
        for (system, metric, *_), row in results.figures.items()
        if metric == "candidate_recall" and system.startswith("route_")
    }
    return {
        "stages": stages,
        "has_catalogue": project.items is not None,
        "total": total,
        "worst": worst,
        "remedy": LOSSES[worst],
        "chart": bars(stages, lambda count: f"{count:,.0f} ({count / total:.0%})", strong="listed"),
        "routes": dict(sorted(routes.items(), key=lambda route: -route[1][0])),
    }
