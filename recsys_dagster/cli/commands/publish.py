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
@click.option(
    "--take-over", is_flag=True, help="Make the destination this project file's, or start it afresh."
)
@project_option
def command(cutoff: date | None, **choices: bool) -> None:
    """Publish built lists under the newest catalogue and user rows, without retraining.

    Use it after blocking a title, or with an older --cutoff to roll back.
    """
    from recsys_dagster.delivery.by_hand import publish_by_hand

    workspace = current_workspace()

    def build(cutoff: date) -> None:
        from recsys_dagster.orchestration.session import run_with_progress

        run_with_progress(workspace, cutoff, publish=False)

    for note in publish_by_hand(workspace, cutoff, build, **choices):
        click.echo(note)
