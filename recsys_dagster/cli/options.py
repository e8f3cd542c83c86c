"""Options that several commands share."""

from __future__ import annotations

import os
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from recsys_dagster.workspace import Workspace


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
built_cutoff_option = click.option("--cutoff", type=Date(), help="By default, the newest that is built.")


def current_workspace() -> Workspace:
    from recsys_dagster.workspace import open_workspace

    return open_workspace()
