"""Whether each built cutoff still agrees with the sources and the project file."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

from recsys_dagster.dataset.window import window_of
from recsys_dagster.evaluation.scorecard import Metrics
from recsys_dagster.project import Project
from recsys_dagster.project.reads import setting_versions
from recsys_dagster.sources.results import SourceRead, ViewLog, stored_sources
from recsys_dagster.store.connection import connect
from recsys_dagster.store.home import Store
from recsys_dagster.store.recipe import outdated_by
from recsys_dagster.store.table import Table, peek

Cause = Literal["unfinished", "window closed", "rows changed", "settings changed"]


@dataclass(frozen=True)
class CutoffState:
    cutoff: date
    is_open: bool = False
    """Whether its metrics are still missing or provisional."""
    is_pruned: bool = False
    stale: Cause | None = None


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
            metrics, report = (peek(db, store, name, cutoff) for name in ("metrics", "eval_report"))
            if metrics and report and report.lineage.get("metrics") == metrics.fingerprint:
                window = metrics.read_as(Metrics).window
                stale = _why_stale(project, cutoff, report, window, sources)
                states.append(CutoffState(cutoff, is_open=window != "closed", stale=stale))
            else:
                states.append(CutoffState(cutoff, stale="unfinished"))
    return states


def _why_stale(
    project: Project, cutoff: date, report: Table, window: str, sources: dict[str, SourceRead]
) -> Cause | None:
    views = sources.get("views")
    if window != "closed" and views and window != window_of(project, cutoff, views.read_as(ViewLog)):
        return "window closed"
    for origin, version in report.lineage.items():
        name, _, day = origin.partition(" through ")
        # Rows that arrive inside an open window are expected, and change nothing until it closes.
        matters = day and name in sources and (window != "open" or day <= cutoff.isoformat())
        if matters and sources[name].digest_through(date.fromisoformat(day)) != version:
            return "rows changed"
    is_edited = not report.is_of_first_release and outdated_by(report, setting_versions(project))
    return "settings changed" if is_edited else None
