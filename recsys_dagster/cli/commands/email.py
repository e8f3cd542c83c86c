"""`recsys email`."""

from datetime import date
from pathlib import Path
from typing import Any

import click

from recsys_dagster.cli.options import (
    built_cutoff_option,
    current_workspace,
    output_option,
    project_option,
    refuse_source_as_output,
)


@click.command("email")
@output_option
@built_cutoff_option
@click.option("--size", type=click.IntRange(1, 500), help="Titles for each user. By default, list_size.")
@click.option(
    "--unsent-days",
    type=click.IntRange(0, 3660),
    default=0,
    metavar="N",
    help="Leave out what a user was sent in the last N days.",
)
@click.option(
    "--opted-in",
    metavar="CONDITION",
    help="Only users who meet this SQL condition on the columns of [users].",
)
@click.option(
    "--one-row-per-user", is_flag=True, help="Put a user's titles side by side: item_id_1, title_1 and so on."
)
@click.option("--dry-run", is_flag=True, help="Write the file, but do not record it as sent.")
@project_option
def command(file: Path, cutoff: date | None, size: int | None, **choices: Any) -> None:
    """Export lists for e-mail, under the newest rules, pins and quotas, and record them as sent. It sends nothing."""
    from recsys_dagster.delivery.email import Mailing, write_email
    from recsys_dagster.store.reading import latest_cutoff

    workspace = current_workspace()
    project, store = workspace.project, workspace.store
    refuse_source_as_output(workspace, file)
    mailing = Mailing(size or project.list_size, **choices)
    click.echo("\n".join(write_email(project, store, cutoff or latest_cutoff(store), file, mailing)))
