"""The A/B test: its verdict and the evidence."""

from typing import Any

from recsys_dagster.experiments.analysis import EVERYONE
from recsys_dagster.experiments.metrics import METRICS
from recsys_dagster.report.results import rows
from recsys_dagster.store import Build

TITLE = "What does the A/B test say?"
ORDER = 70
TONES = {
    **dict.fromkeys(["ship", "better", "holds"], "good"),
    **dict.fromkeys(["stop", "worse", "broken"], "bad"),
    **dict.fromkeys(["keep running", "unclear", "too small"], "unsure"),
}


def content(build: Build) -> dict[str, Any] | None:
    if "experiment_report" not in build.inputs:
        return None
    findings = rows(build, "from experiment_report")
    return {
        "test": build.inputs["experiment_report"].about.facts,
        "overall": [row for row in findings if row["segment"] == EVERYONE],
        "segments": [row for row in findings if row["segment"] != EVERYONE],
        "metrics": METRICS,
        "tones": TONES,
    }
