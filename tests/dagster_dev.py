"""A real `dagster dev` on loopback, started from the checkout as the README says."""

import os
import shlex
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
from playwright.sync_api import sync_playwright

from tests.live_service import command

CHECKOUT = Path(__file__).parents[1]
DAGSTER = [sys.executable, "-m", "dagster"]


def shared_environment(project_file: Path) -> dict[str, str]:
    """Return this environment after `eval "$(recsys env)"`."""
    _, *assignments = shlex.split(command(project_file, "env").stdout)
    return os.environ | dict(assignment.split("=", 1) for assignment in assignments)


def wait_for(condition, seconds: float = 600):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(1)
    return value


def is_listening(port: int) -> bool:
    """The log says "Serving" a moment before this holds."""
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def dagster_dev(project_file: Path, program=(*DAGSTER, "dev"), folder: Path = CHECKOUT):
    """Yield the UI's address. The log is dagster-dev.log beside the project file."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    log = project_file.with_name("dagster-dev.log")
    with log.open("w") as output:
        server = psutil.Popen(
            [*program, "--host", "127.0.0.1", "--port", str(port)],
            cwd=folder,
            env=shared_environment(project_file),
            stdout=output,
            stderr=subprocess.STDOUT,
        )
    try:
        wait_for(lambda: is_listening(port) or server.poll() is not None)
        assert server.poll() is None, log.read_text()
        yield f"http://127.0.0.1:{port}"
    finally:
        started = [server, *server.children(recursive=True)] if server.poll() is None else []
        if started:
            server.terminate()
        for straggler in psutil.wait_procs(started, timeout=15)[1]:
            straggler.kill()


@contextmanager
def browser_page(address: str):
    """Yield a page of headless Chromium that can reach `address` and nothing else."""
    quiet = [
        "--disable-background-networking",
        "--disable-gpu",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        page = browser.new_page(base_url=address, viewport={"width": 1500, "height": 900})
        page.set_default_timeout(180_000)
        yield page
        browser.close()
