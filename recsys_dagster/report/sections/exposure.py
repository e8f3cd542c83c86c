"""Estimates from the impression log, naive and corrected for position."""

from typing import Any

from recsys_dagster.report.charts import lines
from recsys_dagster.report.results import rows
from recsys_dagster.store import Build

TITLE = "Does position bias the figures?"
ORDER = 71


def content(build: Build) -> dict[str, Any] | None:
    if "exposure_estimates" not in build.inputs:
        return None
    facts = build.inputs["exposure_estimates"].about.facts
    systems: dict[str, list[dict[str, Any]]] = {}
    for row in rows(build, "from exposure_estimates"):
        systems.setdefault(row["system"], []).append(row)
    chart = None
    if curve := facts.get("curve"):
        series = {"examination" if facts["identified"] else "view rate": curve["examination"]}
        series |= {"95% high": curve["high"], "95% low": curve["low"]}
        chart = lines(range(1, len(curve["low"]) + 1), series, "{:.0%}".format)
    return {"exposure": facts, "systems": systems, "chart": chart}
