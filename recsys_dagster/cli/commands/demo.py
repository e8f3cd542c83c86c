"""`recsys demo`."""

import os
import shlex
from pathlib import Path

import click


@click.command("demo")
@click.option(
    "--track",
    type=click.Choice(["streaming", "repeats", "news"]),
    default="streaming",
    show_default=True,
    help="Learn from a rated viewing log; from one with skips, likes and favourites that come back; "
    "or from readers' profiles and a local LLM.",
)
@click.option(
    "--experiment", is_flag=True, help="Publish, let simulated viewers respond, and judge an A/B test."
)
def command(track: str, experiment: bool) -> None:
    """Simulate a small service, run it and report.

    It writes under RECSYS_HOME, or else under ./recsys-demo, and ignores RECSYS_PROJECT.
    """
    if experiment and track != "streaming":
        raise click.UsageError(
            f"--experiment has a service of its own, so it cannot go with --track {track}."
        )
    from recsys_dagster.cli.show.page import sample_page
    from recsys_dagster.onboarding.simulation.demo import DEMO, demo_project, write_habits
    from recsys_dagster.onboarding.simulation.news import NEWS_CUTOFF, write_news
    from recsys_dagster.orchestration.session import run_and_report
    from recsys_dagster.workspace import demo_folder, open_demo

    home = Path(os.environ["RECSYS_HOME"]) if os.environ.get("RECSYS_HOME") else None
    folder = demo_folder(home)
    if experiment:
        from recsys_dagster.cli.experiment_demo import run_experiment_demo

        run_experiment_demo(folder / "experiment", home)
        return

    if track == "news":
        project_file, cutoff = demo_project(folder / "news", write_news), NEWS_CUTOFF
    elif track == "repeats":
        project_file, cutoff = demo_project(folder / "repeats", write_habits), DEMO.cutoff
    else:
        project_file, cutoff = demo_project(folder), DEMO.cutoff
    click.echo(f"Simulated data and its project file are in {project_file.parent}.", err=True)
    workspace = open_demo(project_file, home)
    run_and_report(workspace, [cutoff])
    if workspace.project.shelves:
        click.echo("\n".join(sample_page(workspace, cutoff)))
    if track != "streaming" or os.environ.get("RECSYS_PROJECT"):  # else they find the demo by themselves
        project, store = shlex.quote(str(workspace.project.file)), shlex.quote(str(workspace.store.home))
        click.echo(f"Before those commands: export RECSYS_PROJECT={project} RECSYS_HOME={store}")
    click.echo(
        "\nThis data is simulated: the figures show that the pipeline works, not how good real lists are."
    )
