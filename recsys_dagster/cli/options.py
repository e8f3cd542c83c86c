"""Options that several commands share."""

import os
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

import click

from recsys_dagster.errors import UserError

if TYPE_CHECKING:
    from recsys_dagster.store import Workspace


class Date(click.ParamType):
    name = "YYYY-MM-DD"

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> date:
        try:
            return date.fromisoformat(str(value))
        except ValueError:
            self.fail(f"{value!r} is not a date such as 2024-06-30", param, ctx)


def _name_project(ctx: click.Context, param: click.Parameter, file: str | None) -> None:
    if file:  # in the environment, so that Dagster's subprocesses see it too
        os.environ["RECSYS_PROJECT"] = str(Path(file).resolve())


project_option = click.option(
    "--project", metavar="FILE", expose_value=False, callback=_name_project, help="The project file."
)
output_option = click.option(
    "--to",
    "file",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The file to write: .parquet, .csv, .tsv or .jsonl. The last three may add .gz.",
)
built_cutoff_option = click.option("--cutoff", type=Date(), help="By default, the newest that is built.")


def refuse_source_as_output(workspace: Workspace, file: Path) -> None:
    """`export views --to views.csv` must not replace the log, nor lists join it."""
    from recsys_dagster.sources.files import would_read
    from recsys_dagster.sources.roles import mappings

    for source in mappings(workspace.project):
        if source.section.path and would_read(workspace.project.folder, source.section.path, file):
            raise UserError(
                f"{source.heading} path reads {file} as your data. Write to another name or folder."
            )


def current_workspace(or_demo: bool = True) -> Workspace:
    from recsys_dagster.workspace import open_workspace

    if not os.environ.get("RECSYS_PROJECT"):
        own = "$PWD/project.toml" if Path("project.toml").exists() else "FILE"
        if not or_demo:
            raise UserError(
                f"No project is named, so nothing was done. Give --project {own}, or set RECSYS_PROJECT."
            )
        click.echo(
            f"No project is named, so this is the demo. For yours: export RECSYS_PROJECT={own}", err=True
        )
    return open_workspace()
