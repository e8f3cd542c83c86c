"""`recsys env`."""

import shlex

import click

from recsys_dagster.cli.options import current_workspace, project_option


@click.command("env")
@project_option
def command() -> None:
    """Print the line that makes Dagster's own commands share this project and history.

    Use it as: eval "$(recsys env)"
    """
    workspace = current_workspace()
    from recsys_dagster.orchestration.instance import environment

    assignments = (f"{name}={shlex.quote(value)}" for name, value in environment(workspace).items())
    click.echo(f"export {' '.join(assignments)}")
