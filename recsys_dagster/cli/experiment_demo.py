"""The whole loop on the simulator: publish, viewers respond, the logs come back, the report decides."""

import shlex
import textwrap
from datetime import date
from pathlib import Path

import click

from recsys_dagster.experiments.exposure.report import ExposureEstimates
from recsys_dagster.experiments.report import ExperimentReport
from recsys_dagster.onboarding.simulation.demo import demo_project
from recsys_dagster.onboarding.simulation.live_service import LiveService
from recsys_dagster.onboarding.simulation.service import Service
from recsys_dagster.orchestration.instance import open_instance
from recsys_dagster.orchestration.launch import run_cutoff
from recsys_dagster.report.page import page_path
from recsys_dagster.store.reading import open_cutoff
from recsys_dagster.store.serving_log import publications
from recsys_dagster.store.table import Table
from recsys_dagster.workspace import Workspace, open_demo

SERVICE = Service(users=1_500, titles=400, views=22_000, days=42)
START_DAY = 28


def run_experiment_demo(folder: Path, home: Path | None, service: Service = SERVICE) -> None:
    """Play one day after another until the verdict is in. A second call goes on where the first stopped."""
    live = LiveService(service, START_DAY, folder)
    workspace = open_demo(demo_project(folder, lambda _: live.write_history()), home)
    if not publications(workspace.store):  # another store served those days
        live.forget_served_days()
    click.echo(f"Simulated data and its project file are in {folder}.\n", err=True)

    for day in range(service.day_of(live.last_logged()), service.days):
        cutoff = service.date_of(day)
        _run(workspace, cutoff, "publication", "experiment_report")
        test = _read(workspace, "experiment_report", cutoff).read_as(ExperimentReport)
        if test.verdict != "keep running" or day == service.days - 1:
            break
        _say(f"{cutoff}, day {test.day}: keep running. {test.reason}")
        live.play(day + 1)

    closed = service.date_of(day - service.horizon_days)
    for reported in (closed, cutoff):
        _run(workspace, reported, "eval_report")
    click.secho(f"\nVerdict on day {test.day}: {test.verdict}", bold=True)
    _say(test.reason)
    _say(_read(workspace, "exposure_estimates", closed).read_as(ExposureEstimates).finding)
    project, store = (shlex.quote(str(path)) for path in (workspace.project.file, workspace.store.home))
    click.echo(
        f"\nExperiment: {page_path(workspace.store, cutoff)}\n"
        f"Exposure:   {page_path(workspace.store, closed)}\n"
        f"History:    RECSYS_PROJECT={project} RECSYS_HOME={store} recsys ui\n\n"
        "This data is simulated: the verdict shows that the loop works, not how good real lists are."
    )


def _run(workspace: Workspace, cutoff: date, *assets: str) -> None:
    with open_instance(workspace.store) as instance:
        run_cutoff(workspace, cutoff, instance, up_to=assets)


def _read(workspace: Workspace, asset: str, cutoff: date) -> Table:
    db, tables = open_cutoff(workspace.project, workspace.store, cutoff, [asset])
    db.close()
    return tables[asset]


def _say(text: str) -> None:
    click.echo(textwrap.fill(text, 110, subsequent_indent="  "))
