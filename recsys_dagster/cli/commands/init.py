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
@click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="SECTION.KEY=VALUE",
    help="Answer a question or overrule a guess, as in views.item=sku. With no value, leave the key out.",
)
def command(files: tuple[str, ...], target: Path, settings: tuple[str, ...]) -> None:
    """Look at FILES (or folders), write a project file for them, and check it.

    Where the files leave a role or a rule open, it writes nothing and asks. It never overwrites a file.
    """
    from recsys_dagster.cli.text import plain
    from recsys_dagster.errors import UserError
    from recsys_dagster.onboarding.inspection import inspect_sources
    from recsys_dagster.onboarding.proposal.answers import Answers
    from recsys_dagster.onboarding.proposal.writing import write_project_file
    from recsys_dagster.workspace import open_workspace

    answers = Answers(settings, ["recsys", "init", *files, "--to", str(target)], target.resolve().parent)
    guesses = write_project_file(files, target, answers)
    click.echo("\n".join([f"Wrote {target} with these guesses:", *map(plain, guesses), ""]))
    try:
        workspace = open_workspace(target)
        verdict = inspect_sources(workspace.project, workspace.store)[-1]
    except UserError as error:
        check = shlex.join(["recsys", "check", "--project", str(target)])
        raise UserError(
            f"{target} does not pass its check. {error}\nPut that right, then run: {check}"
        ) from None
    click.echo(f"To use it: export RECSYS_PROJECT={shlex.quote(str(target.resolve()))}\n{verdict}")
