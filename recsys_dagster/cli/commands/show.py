"""`recsys show`."""

from datetime import date

import click

from recsys_dagster.cli.options import built_cutoff_option, current_workspace, project_option


@click.command("show")
@click.option("--user", metavar="ID", help="A user's history, list and page, with the evidence for each row.")
@click.option(
    "--item", metavar="ID_OR_NAME", help="Where an item or a series is listed, its card and its neighbours."
)
@click.option("--history", type=click.IntRange(min=1), default=20, show_default=True, help="Views to print.")
@built_cutoff_option
@project_option
def command(user: str | None, item: str | None, history: int, cutoff: date | None) -> None:
    """Explain a user's list or an item.

    With both --user and --item, it says why that item is or is not in that list.
    """
    if user is None and item is None:
        raise click.UsageError("Give --user, --item or both.")

    from recsys_dagster.cli.show.item import item_page
    from recsys_dagster.cli.show.lookup import Lookup
    from recsys_dagster.cli.show.user import user_page
    from recsys_dagster.cli.show.why_not import why_not_page
    from recsys_dagster.delivery.browsing import browsing

    workspace = current_workspace()
    with browsing(workspace.project, workspace.store, cutoff) as tables:
        lookup = Lookup(workspace.project, tables)
        item = item and lookup.id_of(item)
        if user is not None and item is not None:
            page = why_not_page(lookup, user, item)
        elif user is not None:
            page = user_page(lookup, user, history)
        else:
            page = item_page(lookup, str(item))
        for text in page:
            click.echo(text)
