"""`recsys init`."""

import shlex
from pathlib import Path

import click


@click.command("init")
@click.argument("files", nargs=-1, required=True)
@click.option(
    "--to",
    "--project",
    "target",
    type=Path,
    default="project.toml",
    show_default=True,
    help="The file to write.",
)
def command(files: tuple[str, ...], target: Path) -> None:
    """Look at FILES (or folders) and write a project file for them. It never overwrites one."""
    from recsys_dagster.cli.text import plain
    from recsys_dagster.errors import UserError
    from recsys_dagster.onboarding.inspection import inspect_sources
    from recsys_dagster.onboarding.proposal.writing import write_project_file
    from recsys_dagster.workspace import open_workspace

    guesses = write_project_file(files, target)
    click.echo("\n".join([f"Wrote {target} with these guesses:", *map(plain, guesses), ""]))
    try:
        workspace = open_workspace(target)
        verdict = inspect_sources(workspace.project, workspace.store)[-1]
    except UserError as error:
        verdict = f"One thing needs you: {error}\nThen run `recsys check`."
    click.echo(f"To use it: export RECSYS_PROJECT={shlex.quote(str(target.resolve()))}\n{verdict}")
