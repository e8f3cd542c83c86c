"""`recsys export`."""

from datetime import date
from pathlib import Path

import click

from recsys_dagster.cli.options import (
    built_cutoff_option,
    current_workspace,
    output_option,
    project_option,
    refuse_source_as_output,
)


@click.command("export")
@click.argument("table")
@built_cutoff_option
@output_option
@project_option
def command(table: str, cutoff: date | None, file: Path) -> None:
    """Write any asset's table to a file.

    TABLE is an asset, such as recommendations or metrics, or a side table. `recsys sql` lists them.
    For a mailing, see `recsys email`.
    """
    from recsys_dagster.delivery.browsing import browsing
    from recsys_dagster.store.export import id_columns, write_rows

    workspace = current_workspace()
    refuse_source_as_output(workspace, file)
    with browsing(workspace.project, workspace.store, cutoff) as tables:
        count = write_rows(tables.db, tables.whole_table(table), file, id_columns(workspace.project))
    click.echo(f"Wrote {count:,} rows of {table} at {tables.cutoff} to {file}.")
