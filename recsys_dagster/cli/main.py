"""The entry point."""

import pkgutil
from importlib import import_module
from typing import Any

import click

from recsys_dagster.cli import commands
from recsys_dagster.cli.options import project_option
from recsys_dagster.errors import UserError
from recsys_dagster.machine_errors import machine_errors_explained


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            with machine_errors_explained():
                return super().invoke(ctx)
        except UserError as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="recsys-dagster")
@project_option
def recsys() -> None:
    """Make each user's list from a catalogue and a viewing log.

    RECSYS_PROJECT (or --project) names the project file; without it, the demo project is used.
    RECSYS_HOME names the folder for everything written; by default, .recsys beside the project file.
    """


for found in pkgutil.iter_modules(commands.__path__, f"{commands.__name__}."):
    recsys.add_command(import_module(found.name).command)
