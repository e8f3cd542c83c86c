"""`recsys publish`."""

from datetime import date

import click

from recsys_dagster.cli.options import Date, current_workspace, project_option


@click.command("publish")
@click.option("--cutoff", type=Date(), help="By default, the one in force, or else the newest that is built.")
@click.option("--allow-fewer-users", is_flag=True, help="Publish even if far fewer users are covered.")
@click.option(
    "--as-last-read", is_flag=True, help="Do not read the sources again, for when an export is broken."
)
@project_option
def command(cutoff: date | None, allow_fewer_users: bool, as_last_read: bool) -> None:
    """Publish built lists under the newest catalogue and user rows, without retraining.

    Use it after blocking a title, or with an older --cutoff to roll back.
    """
    from recsys_dagster.delivery.by_hand import publish_by_hand

    for note in publish_by_hand(current_workspace(), cutoff, allow_fewer_users, as_last_read):
        click.echo(note)
