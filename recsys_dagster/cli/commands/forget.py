"""`recsys forget`."""

import click

from recsys_dagster.cli.options import current_workspace, project_option


@click.command("forget")
@click.option("--user", "users", metavar="ID", multiple=True, required=True, help="May be given many times.")
@project_option
def command(users: tuple[str, ...]) -> None:
    """Remove a person from the store, the reports and the published lists. It cannot be undone.

    Only a salted hash is kept, to leave them out of later runs. Your source files are not changed.
    """
    from recsys_dagster.delivery.forgetting import forget

    if not all(user.strip() for user in users):
        raise click.BadParameter("an ID cannot be empty", param_hint="--user")
    workspace = current_workspace()
    for number, user in enumerate(users, 1):
        gone = forget(workspace.project, workspace.store, user)
        who = f"User {number} of {len(users)}" if len(users) > 1 else "The user"  # this may end up in a log
        if gone.files or gone.sets:
            click.echo(f"{who} is removed from {gone.files:,} stored files and {gone.sets} published sets.")
        else:
            click.echo(f"{who} is in no stored file. IDs are exact text: `007` is not `7`.")
    click.echo("Later runs leave them out. Delete them from your source files, exports and backups yourself.")
