"""Write a cutoff's page, and the `eval_report` table that points at it."""

import pkgutil
from collections.abc import Mapping
from datetime import date
from importlib import import_module
from pathlib import Path

import pyarrow as pa
from markupsafe import Markup

from recsys_dagster.lists.blocking import blocked_ids, hide_blocked
from recsys_dagster.project import Project
from recsys_dagster.report import sections
from recsys_dagster.report.change import previous_lists
from recsys_dagster.report.lead import lead_of
from recsys_dagster.report.rendering import TEMPLATES, render, write_text
from recsys_dagster.report.results import HEADLINE, Results
from recsys_dagster.report.run import Run
from recsys_dagster.report.trends import last_scored, save_summary, trends_path, write_trends
from recsys_dagster.store import Connection, Store, Table, append
from recsys_dagster.store.arguments import call


def page_path(store: Store, cutoff: date) -> Path:
    return store.reports / cutoff.isoformat() / "index.html"


def page_files(store: Store, cutoff: date) -> list[Path]:
    return [page_path(store, cutoff), trends_path(store)]


def page_sources(db: Connection, project: Project, store: Store, cutoff: date, run: Run) -> object:
    """Describe what the page shows beyond its inputs' rows, so that a change in it draws the page again."""
    others = [previous_lists(db, store, cutoff), last_scored(store, cutoff, run.metrics)]
    return [[table.notes for table in run.tables], others, str(store.home), blocked_ids(project)]


def write_report(db: Connection, project: Project, store: Store, cutoff: date, run: Run) -> Table:
    """The pages may tell of other cutoffs. The table never does, so the order of a backfill cannot change it."""
    hide_blocked(db, project, cutoff)
    results, path = Results(db, run.metrics.positives), page_path(store, cutoff)
    lead = lead_of(results, run.metrics, run.ranker, project.window_end(cutoff))
    available = {
        "db": db,
        "project": project,
        "store": store,
        "cutoff": cutoff,
        "results": results,
        **run._asdict(),
    }
    html = render(
        "cutoff",
        name=project.name,
        subject=f"lists of {cutoff}",
        verdict=lead,
        last_scored=last_scored(store, cutoff, run.metrics),
        problems=[
            f"Warning from {table.name} ({check}): {problem}"
            for table in run.tables
            for check, problem in table.problems.items()
            if problem
        ],
        tiles=_tiles(results, run),
        sections=_sections(available),
    )
    write_text(path, html)
    save_summary(store, cutoff, results, lead)
    write_trends(project, store)

    page = path.relative_to(store.home).as_posix()
    row = {"cutoff": cutoff, "verdict": lead.word, "headline": lead.headline, "page": page}
    append(db, "eval_report", pa.Table.from_pylist([row | {"details": " ".join(lead.details)}]))
    return Table(
        notes=[f"{lead.headline} {lead.details[0]}"],
        figures={f"{system} {HEADLINE}": round(mean, 6) for system, mean in results.headlines().items()},
        links={"report": path.as_uri(), "all cutoffs": trends_path(store).as_uri()},
    )


def _sections(available: Mapping[str, object]) -> list[dict[str, str]]:
    modules = {
        found.name: import_module(f"{sections.__name__}.{found.name}")
        for found in pkgutil.iter_modules(sections.__path__)
    }
    return [
        {"name": name, "title": module.TITLE, "html": Markup(render(name, **content))}
        for name, module in sorted(modules.items(), key=lambda entry: entry[1].ORDER)
        if (content := call(module.content, available)) is not None
    ]


def _tiles(results: Results, run: Run) -> dict[str, str]:
    formats, tiles = TEMPLATES.filters, {}
    if served := results.figure("served"):
        tiles[f"{HEADLINE.upper()}, as served"] = formats["num"](served["value"])
        tiles["users scored"] = formats["count"](served["users"])
    if recall := results.figure("candidates", "candidate_recall", positives="all"):
        tiles["candidate recall"] = formats["pct"](recall["value"])
    if listed := run.metrics.listed:
        tiles["users with a list"] = formats["count"](listed.users)
        tiles["different titles listed"] = formats["count"](listed.titles)
    return tiles
