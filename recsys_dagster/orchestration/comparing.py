"""Build what `recsys compare` needs, cutoff by cutoff. Nothing is published."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path

import pyarrow as pa

from recsys_dagster.dataset.window import window_of
from recsys_dagster.errors import UserError
from recsys_dagster.evaluation.comparison import Comparison, score_round
from recsys_dagster.evaluation.scorecard import HEADLINE_K
from recsys_dagster.evaluation.trial_store import shared_archives, trial_workspace
from recsys_dagster.orchestration.launch import check_cutoff, run_cutoff
from recsys_dagster.progress import track
from recsys_dagster.project import Project, load_project
from recsys_dagster.sources.archive import versions
from recsys_dagster.sources.outside_lists import outside_lists
from recsys_dagster.sources.refresh import refresh_sources
from recsys_dagster.sources.results import ViewLog
from recsys_dagster.store import Workspace
from recsys_dagster.store.reading import open_cutoff

Lists = Callable[[date], pa.Table]


def compare(workspace: Workspace, other: str, cutoffs: list[date]) -> Comparison:
    project = workspace.project
    rival = load_project(Path(other).expanduser()) if other.lower().endswith(".toml") else None
    for one in filter(None, (project, rival)):
        _check_comparable(one, project, cutoffs)
    views = refresh_sources(project, workspace.store, cutoffs[0])["views"].table.read_as(ViewLog)
    closed = [cutoff for cutoff in cutoffs if window_of(project, cutoff, views) != "open"]
    if not closed:
        raise UserError(
            f"No window has closed: that of {cutoffs[0]} ends on {project.window_end(cutoffs[0])}, and the "
            f"log is complete through {views.complete_through}. Choose an earlier cutoff."
        )

    k = min(HEADLINE_K, project.list_size, (rival or project).list_size)  # places that both sides have
    comparison = Comparison(str(project.file), other, k, trial="B" if rival else "A")
    if len(closed) < len(cutoffs):
        comparison.notes.append(f"Cutoffs after {closed[-1]} are left out: their windows are open.")
    if window_of(project, closed[-1], views) == "provisional":
        comparison.notes.append(f"{closed[-1]} is provisional: its window ends on the log's last date.")
    with (
        _lists_of(rival, workspace, comparison.notes) if rival else _lists_in(other, project, closed) as lists
    ):
        for cutoff in track(closed, "comparing"):
            theirs = lists(cutoff)
            run_cutoff(workspace, cutoff, up_to=["outcomes"])
            comparison.rounds.append(score_round(workspace, cutoff, theirs, k))
    return comparison


def _check_comparable(project: Project, first: Project, cutoffs: list[date]) -> None:
    if not project.learns_from_views:
        raise UserError(f"{project.file} is labelled by an LLM, and only views can judge another's lists.")
    if project.timezone != first.timezone:
        raise UserError(f"{project.file} and {first.file} differ in timezone, so one would know later views.")
    check_cutoff(project, cutoffs[0])


@contextmanager
def _lists_in(pattern: str, project: Project, cutoffs: list[date]) -> Iterator[Lists]:
    def lists(cutoff: date) -> pa.Table:
        rows, dated = outside_lists(project, str(Path(pattern).expanduser().absolute()), cutoff)
        if not dated and len(cutoffs) > 1:
            raise UserError(
                f"{pattern} holds one set of lists, which can be judged at one cutoff only. For a range, "
                "give it a cutoff column, or one file per cutoff with {cutoff} in the name."
            )
        return rows

    yield lists


@contextmanager
def _lists_of(rival: Project, beside: Workspace, notes: list[str]) -> Iterator[Lists]:
    notes += [
        f"B maps {source} in its own way, so it has only today's file and none of A's archived versions."
        for source, same in shared_archives(rival, beside.project).items()
        if not same and len(versions(beside.store, source)) > 1
    ]
    with trial_workspace(rival, beside) as trial:

        def lists(cutoff: date) -> pa.Table:
            run_cutoff(trial, cutoff, up_to=["recommendations"])
            db, _ = open_cutoff(rival, trial.store, cutoff, ["recommendations"])
            with db:
                rows = db.sql("select user_id, item_id, rank from recommendations").to_arrow_table()
            for large in ("user_histories", "candidates", "recommendations"):
                trial.store.path(large, cutoff).unlink()
            return rows

        yield lists
