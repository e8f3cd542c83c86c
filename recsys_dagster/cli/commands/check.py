"""`recsys check`."""

from datetime import date

import click

from recsys_dagster.cli.options import Date, current_workspace, project_option


@click.command("check")
@click.option(
    "--cutoff", type=Date(), help="Describe this cutoff. By default, the latest that the data holds."
)
@project_option
def command(cutoff: date | None) -> None:
    """Read the sources and say what is there and what is wrong. It trains nothing and writes nothing."""
    from recsys_dagster.cli.text import plain
    from recsys_dagster.onboarding.inspection import inspect_sources

    workspace = current_workspace()
    click.echo("\n".join(map(plain, inspect_sources(workspace.project, workspace.store, cutoff))))
