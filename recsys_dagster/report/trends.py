"""The page across cutoffs. It is drawn from a small summary beside each page, which outlives pruned tables."""

import json
from datetime import date
from pathlib import Path
from typing import Any

from recsys_dagster.evaluation.list_health import MEANINGS
from recsys_dagster.evaluation.scorecard import Metrics
from recsys_dagster.project import Project
from recsys_dagster.report.charts import lines
from recsys_dagster.report.lead import Lead
from recsys_dagster.report.rendering import render, write_text
from recsys_dagster.report.results import HEADLINE, SYSTEMS, Results
from recsys_dagster.store import (
    Store,
)

SUMMARY = "summary.json"
PLOTS = {
    HEADLINE.upper(): (SYSTEMS, "{:.3f}"),
    "Users scored": (("users scored",), "{:,.0f}"),
    "Candidate recall": (("candidate recall",), "{:.0%}"),
    "List health": (("coverage", "top_title_share", "diversity", "genre_fit"), "{:.0%}"),
}


def trends_path(store: Store) -> Path:
    return store.reports / "index.html"


def save_summary(store: Store, cutoff: date, results: Results, verdict: Lead) -> None:
    health = results.health.get("served", {})
    figures = results.headlines() | {name: health[name] for name in MEANINGS if health.get(name) is not None}
    if served := results.figure("served"):
        figures["users scored"] = served["users"]
    if recall := results.figure("candidates", "candidate_recall", positives="all"):
        figures["candidate recall"] = recall["value"]
    summary = {
        "verdict": verdict.word,
        "tone": verdict.tone,
        "headline": verdict.headline,
        "figures": figures,
    }
    write_text(store.reports / cutoff.isoformat() / SUMMARY, json.dumps(summary, indent=1))


def write_trends(project: Project, store: Store) -> None:
    with store.lock("reports"):  # or the slower of two runs could publish a page that lacks the other
        cutoffs = _summaries(store)
        charts = {
            title: lines(list(cutoffs), series, pattern.format)
            for title, (names, pattern) in PLOTS.items()
            if (series := _series(cutoffs, names))
        }
        html = render(
            "trends",
            name=project.name,
            subject="across cutoffs",
            cutoffs=cutoffs,
            charts=charts,
            systems=list(_series(cutoffs, SYSTEMS)),
        )
        write_text(trends_path(store), html)


def last_scored(store: Store, cutoff: date, metrics: Metrics) -> dict[str, str] | None:
    """Return the newest earlier verdict that rests on views, for a page whose own window is open."""
    if metrics.window != "open":
        return None
    scored = [
        {"cutoff": earlier, "headline": summary["headline"]}
        for earlier, summary in _summaries(store).items()
        if earlier < cutoff.isoformat() and "served" in summary["figures"]
    ]
    return scored[-1] if scored else None


def _summaries(store: Store) -> dict[str, Any]:
    files = sorted(store.reports.glob(f"*/{SUMMARY}"))
    return {file.parent.name: json.loads(file.read_text(encoding="utf-8")) for file in files}


def _series(cutoffs: dict[str, Any], names: tuple[str, ...]) -> dict[str, list[float | None]]:
    series = {
        name.replace("_", " "): [summary["figures"].get(name) for summary in cutoffs.values()]
        for name in names
        if any(name in summary["figures"] for summary in cutoffs.values())
    }
    if series.get("ranker") == series.get("served"):  # its line would hide the other
        series.pop("ranker", None)
    return series
