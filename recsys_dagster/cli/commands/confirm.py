"""`recsys confirm`."""

from datetime import date

import click

from recsys_dagster.cli.commands.withdraw import ARCHIVED
from recsys_dagster.cli.options import Date, current_workspace, project_option


@click.command("confirm")
@click.argument("source", type=click.Choice(ARCHIVED))
@click.argument("dump", type=Date(), required=False)
@project_option
def command(source: str, dump: date | None) -> None:
    """Accept a source's files as they now are, after a run stopped for rows that it has lost.

    It holds for this loss alone. With DUMP, a date, also take that unfinished dump as whole.
    """
    from recsys_dagster.sources.refresh import confirm
    from recsys_dagster.store.activity import working

    workspace = current_workspace()
    with working(workspace.store):
        findings = confirm(workspace.project, workspace.store, source, dump)
    for finding in findings:
        click.echo(f"Confirmed: {finding}")
    click.echo("The next run takes the files as they are." if findings else "There is nothing to confirm.")
