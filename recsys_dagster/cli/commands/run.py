"""`recsys run`."""

import gc
from datetime import date, timedelta

import click

from recsys_dagster.cli.options import Date, current_workspace, project_option


@click.command("run")
@click.option(
    "--cutoff", type=Date(), required=True, help="The last day of history. `recsys check` suggests one."
)
@click.option("--until", type=Date(), help="Also build every later cutoff up to this one.")
@click.option("--no-publish", is_flag=True, help="Build the lists, and leave the published ones alone.")
@click.option(
    "--take-over", is_flag=True, help="Make the destination this project file's, or start it afresh."
)
@project_option
def command(cutoff: date, until: date | None, no_publish: bool, take_over: bool) -> None:
    """Build a cutoff's lists, metrics and report. What is up to date is reused."""
    if until and until < cutoff:
        raise click.BadParameter(f"{until} is before the cutoff {cutoff}", param_hint="--until")
    # Left on, the collector would walk Dagster's many classes again and again, and once more at exit.
    gc.disable()
    try:
        workspace = current_workspace()
        from recsys_dagster.orchestration.session import run_and_report
    finally:
        gc.freeze()
        gc.enable()
    days = ((until or cutoff) - cutoff).days + 1
    run_and_report(
        workspace, [cutoff + timedelta(days=day) for day in range(days)], not no_publish, take_over
    )
