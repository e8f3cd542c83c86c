"""`recsys forget`."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from recsys_dagster.cli.options import current_workspace, project_option
from recsys_dagster.errors import UserError

if TYPE_CHECKING:
    from recsys_dagster.upkeep.receipt import Receipt


@click.command("forget")
@click.option("--user", "users", metavar="ID", multiple=True, required=True, help="May be given many times.")
@click.option("--dry-run", is_flag=True, help="Change nothing, and say what would be done.")
@click.option("--also", metavar="PATH", multiple=True, help="An earlier [publish] path, to clean too.")
@click.option("--sets-deleted", is_flag=True, help="The published sets that it cannot find no longer exist.")
@click.option("--versions-deleted", is_flag=True, help="A bucket that it cannot check keeps no old versions.")
@project_option
def command(users: tuple[str, ...], **options: Any) -> None:
    """Remove a person from the store, the reports and the published lists. It cannot be undone.

    It exits with 1 if anything is left, and says what. Only a salted hash is kept, to leave them out of
    later runs. Your source files are not changed.
    """
    from recsys_dagster.upkeep.forgetting import forget

    for option, values in {"--user": users, "--also": options["also"]}.items():
        if not all(value.strip() for value in values):
            raise click.BadParameter("it cannot be empty", param_hint=option)
    workspace = current_workspace(or_demo=False)
    receipt = forget(workspace.project, workspace.store, *users, **options)
    click.echo("\n".join(_lines(receipt)))
    if left := receipt.of("left"):
        state = "It would not finish" if receipt.dry_run else "Not finished"
        listed = "".join(f"\n  {entry.place}: {entry.detail}" for entry in left)
        raise UserError(f"{state}. See to what is left, and run this again:{listed}")
    if not receipt.dry_run:
        click.echo("Nothing is left, and later runs leave them out.")
        click.echo("Delete them from your source files, exports and backups yourself.")


def _lines(receipt: Receipt) -> Iterator[str]:
    """A year's files are thousands, so those of one folder share a line. The kept receipt names each."""
    people = len(receipt.people.ids)
    heading = "Dry run, which changes nothing," if receipt.dry_run else "Receipt"
    yield f"{heading} for {people:,} {'user' if people == 1 else 'users'}, {receipt.at:%Y-%m-%d %H:%M:%S} UTC"
    alike = defaultdict(list)
    for entry in receipt.of("removed"):
        alike[entry.place.rpartition("/")[0], entry.detail].append(entry.place)
    if alike:
        yield "Would remove:" if receipt.dry_run else "Removed:"
    for (folder, detail), places in alike.items():
        yield f"  {places[0] if len(places) == 1 else f'{len(places):,} in {folder}'}: {detail}"
    for entry in receipt.of("note"):
        yield f"{entry.place}: {entry.detail}"
    if receipt.file:
        yield f"The receipt is kept in {receipt.file}."
