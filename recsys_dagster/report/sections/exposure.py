"""Estimates from the impression log, naive and corrected for position."""

from typing import Any

from recsys_dagster.experiments.exposure.report import ExposureEstimates
from recsys_dagster.report.charts import lines
from recsys_dagster.store import (
    Connection,
    fetch_rows,
)

TITLE = "Does position bias the figures?"
ORDER = 71


def content(db: Connection, exposure_estimates: ExposureEstimates | None) -> dict[str, Any] | None:
    if not exposure_estimates:
        return None
    systems: dict[str, list[dict[str, Any]]] = {}
    for row in fetch_rows(db, "from exposure_estimates"):
        systems.setdefault(row["system"], []).append(row)
    chart = None
    if curve := exposure_estimates.curve:
        series = {"examination" if exposure_estimates.identified else "view rate": curve.examination}
        series |= {"95% high": curve.high, "95% low": curve.low}
        chart = lines(range(1, len(curve.low) + 1), series, "{:.0%}".format)
    return {"exposure": exposure_estimates, "systems": systems, "chart": chart}
