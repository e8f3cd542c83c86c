"""`recsys ui`."""

import os
import sys

import click

from recsys_dagster.cli.options import current_workspace, project_option


@click.command("ui")
@click.option(
    "--host", default="127.0.0.1", show_default=True, help="The UI has no login: expose it with care."
)
@click.option("--port", type=click.IntRange(1, 65535), default=3000, show_default=True)
@project_option
def command(host: str, port: int) -> None:
    """Serve the Dagster UI, with the daemon that runs the schedule and backfills."""
    workspace = current_workspace()
    from recsys_dagster.orchestration.instance import environment

    # A tick of the schedule reads the sources, which for a large log takes more than Dagster's minute.
    settings = {"DAGSTER_SCHEDULE_GRPC_TIMEOUT_SECONDS": "900", **os.environ, **environment(workspace)}
    arguments = ["-m", "recsys_dagster", "-h", host, "-p", str(port)]
    os.execve(sys.executable, [sys.executable, "-m", "dagster", "dev", *arguments], settings)
