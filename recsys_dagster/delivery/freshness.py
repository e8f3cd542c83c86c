"""Whether each built cutoff still agrees with the sources and the project file."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

from recsys_dagster.evaluation.window import window_of
from recsys_dagster.project import Project
from recsys_dagster.store.connection import connect
from recsys_dagster.store.home import SOURCES, Store
from recsys_dagster.store.table import About, Table, read_about, settings_lineage

Cause = Literal["unfinished", "window closed", "rows changed", "settings changed"]


@dataclass(frozen=True)
class CutoffState:
    cutoff: date
    is_open: bool = False
    """Whether its metrics are still missing or provisional."""
    is_pruned: bool = False
    stale: Cause | None = None


def stored_sources(project: Project, store: Store) -> dict[str, Table]:
    """Return the sources as they were last read."""
    with connect(project) as db:
        return {name: Table(name, about) for name in SOURCES if (about := read_about(db, store, name))}


def cutoff_states(project: Project, store: Store) -> list[CutoffState]:
    """Return the state of every cutoff that has lists or a report, oldest first."""
    sources, listed = stored_sources(project, store), set(store.cutoffs("recommendations"))
    states = []
    with connect(project) as db:
        for cutoff in sorted({*listed, *store.cutoffs("eval_report")}):
            if cutoff not in listed:
                states.append(CutoffState(cutoff, is_pruned=True))
                continue
            # The report is built last, so its lineage holds all that went into the cutoff.
            metrics, report = (read_about(db, store, name, cutoff) for name in ("metrics", "eval_report"))
            if metrics and report and report.lineage.get("metrics") == metrics.fingerprint:
                window = metrics.facts.get("window", "closed")  # a profile project has none
                stale = _why_stale(project, cutoff, report, window, sources)
                states.append(CutoffState(cutoff, is_open=window != "closed", stale=stale))
            else:
                states.append(CutoffState(cutoff, stale="unfinished"))
    return states


def _why_stale(
    project: Project, cutoff: date, report: About, window: str, sources: dict[str, Table]
) -> Cause | None:
    views = sources.get("views")
    if window != "closed" and views and window != window_of(project, cutoff, views.about):
        return "window closed"
    for origin, version in report.lineage.items():
        name, _, day = origin.partition(" through ")
        # Rows that arrive inside an open window are expected, and change nothing until it closes.
        matters = day and name in sources and (window != "open" or day <= cutoff.isoformat())
        if matters and sources[name].digest_through(date.fromisoformat(day)) != version:
            return "rows changed"
    settings = settings_lineage(project)
    if any(report.lineage.get(origin, version) != version for origin, version in settings.items()):
        return "settings changed"
    return None
