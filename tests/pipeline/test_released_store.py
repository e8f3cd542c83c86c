"""What the first release stored and published opens whole, and carries on."""

import os
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
from click.testing import CliRunner

from recsys_dagster.cli.main import recsys
from recsys_dagster.delivery.destination import Destination
from recsys_dagster.workspace import open_workspace
from tests import services

FORMAT_1 = "0a86166"
RELEASED = "from recsys_dagster.cli.main import recsys; recsys()"
LISTS = "select user_id, item_id, rank, reason from recommendations order by all"
SERVED = "select publication, count(*) from serving_log group by all order by all"


@pytest.fixture
def release(tmp_path):
    """Return a function that runs the first release's command line, taken from this checkout's history."""
    archive, code = tmp_path / "release.tar", tmp_path / "release"
    if subprocess.run(
        ["git", "archive", "--output", archive, FORMAT_1], cwd=Path(__file__).parents[2]
    ).returncode:
        pytest.skip("this checkout does not hold the first release")
    with tarfile.open(archive) as files:
        files.extractall(code)

    def run(*arguments):
        command, variables = [sys.executable, "-c", RELEASED, *map(str, arguments)], {"PYTHONPATH": str(code)}
        done = subprocess.run(command, cwd=code, env=os.environ | variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def test_its_tables_records_and_published_set(release, tmp_path):
    file = services.configure(services.warehouse(tmp_path / "service"), publish={"path": "out"})

    def today(*arguments):
        done = CliRunner().invoke(recsys, ["--project", str(file), *map(str, arguments)])
        assert done.exit_code == 0, done.output
        return done.stdout

    release("--project", file, "run", "--cutoff", services.CUTOFF)
    stored = [release("--project", file, "sql", sql) for sql in (LISTS, SERVED)]
    assert [today("sql", sql) for sql in (LISTS, SERVED)] == stored
    destination = Destination(open_workspace(file).project)
    first = destination.latest()
    assert "Listed at rank" in today(
        "show", "--user", (row := stored[0].splitlines()[2].split())[0], "--item", row[1]
    )

    today("run", "--cutoff", services.LAST_DAY)
    assert destination.latest().cutoff == services.LAST_DAY
    assert destination.manifest(first.publication) == first
    assert stored[1].splitlines()[2].split() == today("sql", SERVED).splitlines()[2].split()
