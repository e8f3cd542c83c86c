"""`recsys ui`."""

import os
import signal
import socket
import sys

import click

from recsys_dagster.cli.options import current_workspace, project_option
from recsys_dagster.errors import UserError


@click.command("ui")
@click.option(
    "--host", default="127.0.0.1", show_default=True, help="The UI has no login: expose it with care."
)
@click.option("--port", type=click.IntRange(1, 65535), default=3000, show_default=True)
@project_option
def command(host: str, port: int) -> None:
    """Serve the Dagster UI, with the daemon that runs the schedule and backfills."""
    workspace = current_workspace()
    _require_free(host, port)
    from recsys_dagster.orchestration.instance import environment

    # A tick of the schedule reads the sources, which for a large log takes more than Dagster's minute.
    settings = {"DAGSTER_SCHEDULE_GRPC_TIMEOUT_SECONDS": "900", **os.environ, **environment(workspace)}
    arguments = ["-m", "recsys_dagster", "-h", host, "-p", str(port)]
    click.echo(f"Starting the UI. Your runs will be at http://{host}:{port}/runs. Ctrl-C stops it.", err=True)
    # A shell starts a background job with SIGINT ignored, and Dagster would then ignore SIGTERM too.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    python = [sys.executable, "-W", "ignore:Function `dev_command` is superseded"]
    os.execve(sys.executable, [*python, "-m", "dagster", "dev", *arguments], settings)


def _require_free(host: str, port: int) -> None:
    """Dagster finds out only after it has started the daemon, and answers with a traceback."""
    try:
        family, *_ = socket.getaddrinfo(host, port)[0]
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        raise UserError(
            f"Cannot serve on {host}:{port}: {error.strerror}. Choose another --host or --port."
        ) from None
