"""The page across cutoffs. It is drawn from a small summary beside each page, which outlives pruned tables."""

import json
from pathlib import Path
from typing import Any

from recsys_dagster.project import Project
from recsys_dagster.report.charts import lines
from recsys_dagster.report.rendering import render, write_text
from recsys_dagster.report.results import HEADLINE, SYSTEMS, Results, facts_of
from recsys_dagster.report.sections.health import served_health
from recsys_dagster.report.verdict import Verdict
from recsys_dagster.store import Build, Store

SUMMARY = "summary.json"
PLOTS = {
    HEADLINE.upper(): (SYSTEMS, "{:.3f}"),
    "Users scored": (("users scored",), "{:,.0f}"),
    "Candidate recall": (("candidate recall",), "{:.0%}"),
    "List health": (("coverage", "concentration", "diversity", "same_list_share"), "{:.0%}"),
}


def trends_path(store: Store) -> Path:
    return store.reports / "index.html"


def save_summary(build: Build, results: Results, verdict: Verdict) -> None:
    figures: dict[str, float] = {**results.headlines(), **served_health(build)}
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
    write_text(build.store.reports / build.cutoff.isoformat() / SUMMARY, json.dumps(summary, indent=1))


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


def last_scored(build: Build) -> dict[str, str] | None:
    """Return the newest earlier verdict that rests on views, for a page whose own window is open."""
    if facts_of(build, "metrics").get("window") != "open":
        return None
    scored = [
        {"cutoff": cutoff, "headline": summary["headline"]}
        for cutoff, summary in _summaries(build.store).items()
        if cutoff < build.cutoff.isoformat() and "served" in summary["figures"]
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
