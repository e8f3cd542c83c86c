"""Runs from the shell: a line per asset as it is built, and a closing summary."""

import textwrap
import time
from collections.abc import Sequence
from datetime import date

import click
import dagster as dg

from recsys_dagster.orchestration.instance import open_instance
from recsys_dagster.orchestration.launch import check_cutoff, run_cutoff
from recsys_dagster.orchestration.run_lifetime import close_killed_runs
from recsys_dagster.store import Workspace
from recsys_dagster.store.damage import damage_explained
from recsys_dagster.store.reading import open_cutoff

HEADLINE_SYSTEMS = ("served", "ranker", "own_favourites", "cosine", "popularity")


def run_and_report(
    workspace: Workspace, cutoffs: Sequence[date], publish: bool = True, take_over: bool = False
) -> None:
    """Build the cutoffs in order, as runs that the UI shows, and print what came of each."""
    for cutoff in cutoffs:
        check_cutoff(workspace.project, cutoff)
    for number, cutoff in enumerate(cutoffs, 1):
        count = f" ({number} of {len(cutoffs)})" if len(cutoffs) > 1 else ""
        click.secho(f"{workspace.project.name} at {cutoff}{count}", bold=True, err=True)
        result = run_with_progress(workspace, cutoff, publish, take_over)
        with damage_explained(workspace.store, cutoff):
            click.echo("\n".join(["", *_figures(workspace, cutoff), *_remarks(result), ""]))
    click.echo("\n".join(_whereabouts(workspace, cutoffs[-1])))


def run_with_progress(
    workspace: Workspace, cutoff: date, publish: bool = True, take_over: bool = False
) -> dg.ExecuteInProcessResult:
    with open_instance(workspace.store) as instance:
        close_killed_runs(instance, workspace.store)
        return run_cutoff(
            workspace, cutoff, instance, on_event=Progress(), publish=publish, take_over=take_over
        )


class Progress:
    """Prints each asset as its event arrives."""

    def __init__(self) -> None:
        self.since = time.monotonic()

    def __call__(self, entry: dg.EventLogEntry) -> None:
        if entry.dagster_event_type == dg.DagsterEventType.STEP_START:
            self.since = time.monotonic()
        elif built := entry.asset_materialization:
            values = {name: value.value for name, value in built.metadata.items()}
            took = "up to date" if values.get("reused") else f"{time.monotonic() - self.since:.1f} s"
            rows = values.get("dagster/row_count", 0)
            click.echo(f"  {built.asset_key.to_user_string():<18}{rows:>13,} rows  {took}", err=True)
            self.since = time.monotonic()


def _figures(workspace: Workspace, cutoff: date) -> list[str]:
    db, tables = open_cutoff(workspace.project, workspace.store, cutoff, ["recommendations", "metrics"])
    with db:
        scores = db.execute("""
            select system, value, users, positives from metrics
            where metric = 'ndcg@10' and slice = 'all' and value is not null
            qualify positives = min(positives) over ()""").fetchall()
    lines = [f"Lists for {cutoff}: {tables['recommendations'].rows:,} rows."]
    if values := {system: value for system, value, *_ in scores}:
        shown = ", ".join(f"{system} {values[system]:.4f}" for system in HEADLINE_SYSTEMS if system in values)
        _, _, users, positives = scores[0]
        among = "all positives" if positives == "all" else "positives among the candidates"
        lines.append(f"NDCG@10 on {users:,} users, against {among}: {shown}.")
    return lines


def _remarks(result: dg.ExecuteInProcessResult) -> list[str]:
    """Return every asset's notes, then the checks that warned."""
    notes = [
        f"- {note}"
        for event in result.get_asset_materialization_events()
        if (text := event.materialization.metadata.get("notes"))
        for note in str(text.value).splitlines()
    ]
    warnings = [
        f"Warning from {check.asset_key.to_user_string()} ({check.check_name}): {check.description}"
        for check in result.get_asset_check_evaluations()
        if not check.passed
    ]
    return [
        textwrap.fill(line, 110, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False)
        for line in dict.fromkeys([*notes, *warnings])
    ]


def _whereabouts(workspace: Workspace, cutoff: date) -> list[str]:
    return [
        f"Report:  {workspace.store.reports / str(cutoff) / 'index.html'}",
        f"Lists:   recsys export recommendations --cutoff {cutoff} --to lists.csv",
        f"Store:   {workspace.store.home}",
        "History: recsys ui",
    ]
