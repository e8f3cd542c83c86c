"""Where positives are lost, and what each route finds."""

from typing import Any

from recsys_dagster.evaluation.funnel import LOSSES
from recsys_dagster.report.charts import bars
from recsys_dagster.report.results import Results, facts_of, rows
from recsys_dagster.store import Build

TITLE = "Where are the misses lost?"
ORDER = 20


def content(build: Build) -> dict[str, Any] | None:
    if "funnel" not in facts_of(build, "metrics")["tables"]:
        return None
    stages = {row["stage"]: row["positives"] for row in rows(build, "from funnel")}
    total = sum(stages.values())
    if not total:
        return None
    results, worst = Results(build), max(LOSSES, key=stages.__getitem__)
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
        "has_catalogue": build.project.items is not None,
        "total": total,
        "worst": worst,
        "remedy": LOSSES[worst],
        "chart": bars(stages, lambda count: f"{count:,.0f} ({count / total:.0%})", strong="listed"),
        "routes": dict(sorted(routes.items(), key=lambda route: -route[1][0])),
    }
