"""The A/B test: its verdict and the evidence."""

from typing import Any

from recsys_dagster.experiments.analysis import EVERYONE
from recsys_dagster.experiments.metrics import METRICS
from recsys_dagster.experiments.report import ExperimentReport
from recsys_dagster.store import (
    Connection,
    fetch_rows,
)

TITLE = "What does the A/B test say?"
ORDER = 70
TONES = {
    **dict.fromkeys(["ship", "better", "holds"], "good"),
    **dict.fromkeys(["stop", "worse", "broken"], "bad"),
    **dict.fromkeys(["keep running", "unclear", "too small"], "unsure"),
}


def content(db: Connection, experiment_report: ExperimentReport | None) -> dict[str, Any] | None:
    if not experiment_report:
        return None
    findings = fetch_rows(db, "from experiment_report")
    return {
        "test": experiment_report,
        "overall": [row for row in findings if row["segment"] == EVERYONE],
        "segments": [row for row in findings if row["segment"] != EVERYONE],
        "metrics": METRICS,
        "tones": TONES,
    }
