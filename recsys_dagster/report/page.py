"""Write a cutoff's page, and the `eval_report` table that points at it."""

import pkgutil
from datetime import date
from importlib import import_module
from pathlib import Path

import pyarrow as pa
from markupsafe import Markup

from recsys_dagster.lists.blocking import blocked_ids, hide_blocked
from recsys_dagster.report import sections
from recsys_dagster.report.change import previous_lists
from recsys_dagster.report.rendering import TEMPLATES, render, write_text
from recsys_dagster.report.results import HEADLINE, Results, facts_of, rows
from recsys_dagster.report.trends import last_scored, save_summary, trends_path, write_trends
from recsys_dagster.report.verdict import judge
from recsys_dagster.store import Build, Store


def page_path(store: Store, cutoff: date) -> Path:
    return store.reports / cutoff.isoformat() / "index.html"


def page_files(build: Build) -> list[Path]:
    return [page_path(build.store, build.cutoff), trends_path(build.store)]


def page_sources(build: Build) -> object:
    """Describe what the page shows beyond its inputs' rows, so that a change in it draws the page again."""
    notes = [table.about.notes for table in build.inputs.values()]
    return [
        notes,
        previous_lists(build),
        last_scored(build),
        str(build.store.home),
        blocked_ids(build.project),
    ]


def write_report(build: Build) -> None:
    """The pages may tell of other cutoffs. The table never does, so the order of a backfill cannot change it."""
    hide_blocked(build.db, build.project, build.cutoff)
    store, results = build.store, Results(build)
    verdict, path = judge(build, results), page_path(store, build.cutoff)
    html = render(
        "cutoff",
        name=build.project.name,
        subject=f"lists of {build.cutoff}",
        verdict=verdict,
        last_scored=last_scored(build),
        problems=_failed_checks(build),
        tiles=_tiles(build, results),
        sections=_sections(build),
    )
    write_text(path, html)
    save_summary(build, results, verdict)
    write_trends(build.project, store)

    page = path.relative_to(store.home).as_posix()
    row = {"cutoff": build.cutoff, "verdict": verdict.word, "headline": verdict.headline, "page": page}
    build.append("eval_report", pa.Table.from_pylist([row | {"details": " ".join(verdict.details)}]))
    build.note(f"{verdict.headline} {verdict.details[0]}")
    build.figures(**{f"{system} {HEADLINE}": round(mean, 6) for system, mean in results.headlines().items()})
    links = {"report": path.as_uri(), "all cutoffs": trends_path(store).as_uri()}
    build.about.facts |= {"headline": verdict.headline, "page": str(path), "links": links}


def _sections(build: Build) -> list[dict[str, str]]:
    modules = {
        found.name: import_module(f"{sections.__name__}.{found.name}")
        for found in pkgutil.iter_modules(sections.__path__)
    }
    return [
        {"name": name, "title": module.TITLE, "html": Markup(render(name, **content))}
        for name, module in sorted(modules.items(), key=lambda entry: entry[1].ORDER)
        if (content := module.content(build)) is not None
    ]


def _failed_checks(build: Build) -> list[str]:
    return [
        f"Warning from {asset} ({check}): {problem}"
        for asset, table in build.inputs.items()
        for check, problem in table.about.problems.items()
        if problem
    ]


def _tiles(build: Build, results: Results) -> dict[str, str]:
    formats, tiles = TEMPLATES.filters, {}
    if served := results.figure("served"):
        tiles[f"{HEADLINE.upper()}, as served"] = formats["num"](served["value"])
        tiles["users scored"] = formats["count"](served["users"])
    if recall := results.figure("candidates", "candidate_recall", positives="all"):
        tiles["candidate recall"] = formats["pct"](recall["value"])
    listed = facts_of(build, "metrics").get("listed")
    if not listed:
        counts = (
            "select count(distinct user_id) as users, count(distinct item_id) as titles from recommendations"
        )
        listed = rows(build, counts)[0]
    tiles["users with a list"] = formats["count"](listed["users"])
    tiles["different titles listed"] = formats["count"](listed["titles"])
    return tiles
