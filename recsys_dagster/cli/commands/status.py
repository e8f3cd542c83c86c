"""`recsys status`."""

import click

from recsys_dagster.cli.options import current_workspace, project_option


@click.command("status")
@project_option
def command() -> None:
    """Show how fresh the sources, cutoffs and published lists are, and disk use.

    It exits with 1 if the published lists are stale, damaged, empty or forbidden, or the log has stopped.
    """
    from recsys_dagster.delivery.status import status

    workspace, runs = current_workspace(), {}
    if (workspace.store.home / "dagster").exists():
        from recsys_dagster.orchestration.history import troubled_cutoffs
        from recsys_dagster.orchestration.instance import open_instance

        with open_instance(workspace.store) as instance:
            runs = troubled_cutoffs(instance, workspace.store)
    lines, alarms = status(workspace.project, workspace.store, runs)
    click.echo("\n".join(lines))
    if alarms:
        raise click.ClickException("\n".join(alarms))
