"""`recsys demo`."""

import os
import shlex
from pathlib import Path

import click


@click.command("demo")
@click.option(
    "--track",
    type=click.Choice(["streaming", "news"]),
    default="streaming",
    show_default=True,
    help="Learn from a viewing log, or from readers' profiles and a local LLM.",
)
@click.option(
    "--experiment", is_flag=True, help="Publish, let simulated viewers respond, and judge an A/B test."
)
def command(track: str, experiment: bool) -> None:
    """Simulate a small service, run it and report.

    It writes under RECSYS_HOME, or else under ./recsys-demo, and ignores RECSYS_PROJECT.
    """
    if experiment and track == "news":
        raise click.UsageError("--experiment needs a viewing log, so it cannot go with --track news.")
    home = Path(os.environ["RECSYS_HOME"]).expanduser() if os.environ.get("RECSYS_HOME") else None
    # The plain demo lies where the other commands look when no project is named.
    folder = home / "demo" if home else Path("recsys-demo")
    if experiment:
        from recsys_dagster.simulation.experiment_demo import run_experiment_demo

        run_experiment_demo(folder / "experiment", home)
        return

    from recsys_dagster.orchestration.session import run_and_report
    from recsys_dagster.simulation.demo import DEMO, demo_project
    from recsys_dagster.simulation.news import NEWS_CUTOFF, write_news
    from recsys_dagster.workspace import open_workspace

    if track == "news":
        project_file, cutoff = demo_project(folder / "news", write_news), NEWS_CUTOFF
    else:
        project_file, cutoff = demo_project(folder), DEMO.cutoff
    click.echo(f"Simulated data and its project file are in {project_file.parent}.", err=True)
    run_and_report(open_workspace(project_file, home), [cutoff])
    if track == "news" or os.environ.get("RECSYS_PROJECT"):
        click.echo(f"For these commands: export RECSYS_PROJECT={shlex.quote(str(project_file.resolve()))}")
    click.echo(
        "\nThis data is simulated: the figures show that the pipeline works, not how good real lists are."
    )
