"""`recsys sql`."""

import sys
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

import click

from recsys_dagster.cli.options import (
    built_cutoff_option,
    current_workspace,
    project_option,
    refuse_source_as_output,
)
from recsys_dagster.errors import UserError

if TYPE_CHECKING:
    from recsys_dagster.delivery.browsing import Browser
    from recsys_dagster.store import Connection


@click.command("sql")
@click.argument("query", required=False)
@built_cutoff_option
@click.option(
    "--to", "file", type=click.Path(dir_okay=False, path_type=Path), help="Write every row to this file."
)
@click.option(
    "--max-rows", type=click.IntRange(min=1), default=1000, show_default=True, help="Rows to print."
)
@project_option
def command(query: str | None, cutoff: date | None, file: Path | None, max_rows: int) -> None:
    """Run SQL over one cutoff's tables, by asset name.

    QUERY is DuckDB's SQL, or - to read it from standard input. Without one, the tables are listed.
    """
    from recsys_dagster.delivery.browsing import browsing
    from recsys_dagster.store.export import id_columns, write_rows

    workspace = current_workspace()
    if file:
        refuse_source_as_output(workspace, file)
    with browsing(workspace.project, workspace.store, cutoff) as tables, tables.explaining_errors():
        if not query:
            _print_tables(tables)
            return
        result = tables.db.sql(sys.stdin.read() if query == "-" else query)
        if result is None:
            raise UserError("The statement gives no rows. Stored tables can only be read.")
        result.create_view("_result")
        if file:
            count = write_rows(tables.db, "from _result", file, id_columns(workspace.project))
            click.echo(f"Wrote {count:,} rows to {file}.")
        else:
            _print_rows(tables.db, result.columns, max_rows)


def _print_tables(tables: Browser) -> None:
    from recsys_dagster.cli.text import aligned

    columns = dict(
        tables.db.execute("""
            select table_name, list(column_name order by column_index)
            from duckdb_columns() where database_name = 'temp' group by all""").fetchall()
    )
    click.echo(
        aligned(["table", f"columns at {tables.cutoff}"], [(name, columns[name]) for name in tables.names])
    )


def _print_rows(db: Connection, header: list[str], max_rows: int) -> None:
    from recsys_dagster.cli.text import aligned

    rows = db.execute("select columns(*)::text from _result limit ?", [max_rows + 1]).fetchall()
    click.echo(aligned(header, rows[:max_rows]))
    if len(rows) > max_rows:
        click.echo(f"These are the first {max_rows:,} rows. Use --max-rows or --to for more.", err=True)
