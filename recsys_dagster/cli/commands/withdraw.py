"""`recsys withdraw`."""

import click

from recsys_dagster.cli.options import current_workspace, project_option

ARCHIVED = ("views", "catalog", "rights", "users", "impressions", "events")


@click.command("withdraw")
@click.argument("source", type=click.Choice(ARCHIVED), required=False)
@click.argument("version", type=int, required=False)
@project_option
def command(source: str | None, version: int | None) -> None:
    """Stop using an archived version of a source that was read by mistake.

    Without a VERSION, list the versions. Correct the file first, or the next run archives it again.
    """
    from recsys_dagster.cli.text import aligned
    from recsys_dagster.sources.archive import versions, withdraw

    store = current_workspace().store
    if source and version is not None:
        found = withdraw(store, source, version)
        click.echo(
            f"Withdrew version {version} of {source}, dated {found.dated}. "
            "The cutoffs that used it are rebuilt when they are next run."
        )
        return
    rows = [
        (name, one.number, one.dated, one.size, one.changed, "withdrawn" * one.withdrawn)
        for name in ([source] if source else ARCHIVED)
        for one in versions(store, name)
    ]
    headers = ("source", "version", "dated", "keys", "rows changed", "")
    click.echo(aligned(headers, rows) if rows else f"Nothing is archived in {store.home}.")
