import subprocess
import sys

import pytest

from recsys_dagster.orchestration.instance import open_instance
from recsys_dagster.workspace import open_workspace
from tests import live_service
from tests.dagster_dev import CHECKOUT, DAGSTER, shared_environment
from tests.live_service import DAY, NEWER, OLDER, TODAY, command


def test_a_rerun_reuses_everything_says_where_the_results_are_and_joins_the_history(live):
    command(live, "run", "--cutoff", NEWER)  # reads the copied sources
    result = command(live, "run", "--cutoff", NEWER)
    progress = [line for line in result.stderr.splitlines() if " rows " in line]
    assert len(progress) > 10
    assert all(line.endswith("up to date") for line in progress)
    assert str(live.store.reports / str(NEWER) / "index.html") in result.stdout
    with open_instance(live.store) as instance:
        history = [(run.tags["dagster/partition"], run.is_success) for run in instance.get_runs()]
    assert history == [(str(cutoff), True) for cutoff in (NEWER, NEWER, NEWER, OLDER)]


@pytest.mark.parametrize(
    ("dates", "message"),
    [
        ([TODAY], "has not ended yet"),
        ([TODAY - 99 * DAY], "before first_cutoff"),
        ([NEWER, "--until", TODAY], "has not ended yet"),
        ([NEWER, "--until", OLDER], "is before the cutoff"),
        (["yesterday"], "is not a date"),
    ],
)
def test_a_date_that_is_no_cutoff_is_refused_before_anything_is_written(tmp_path, dates, message):
    result = command(live_service.write(tmp_path), "run", "--cutoff", *dates)
    assert result.exit_code
    assert message in result.output
    assert not (tmp_path / ".recsys").exists()


def test_a_users_error_has_no_traceback_and_does_not_hide_later_ones(tmp_path):
    file = live_service.write(tmp_path / "a folder's name")
    (file.parent / "profiles.csv").unlink()
    assert "profiles.csv" in command(file, "run", "--cutoff", NEWER).output.splitlines()[-1]
    assert not hasattr(sys, "tracebacklimit")

    materialize = ["asset", "materialize", "-m", "recsys_dagster", "--select", "*", "--partition", str(NEWER)]
    result = subprocess.run(
        [*DAGSTER, *materialize], cwd=CHECKOUT, env=shared_environment(file), capture_output=True, text=True
    )
    assert result.returncode
    assert "profiles.csv" in result.stderr
    assert not any(sign in result.stderr for sign in ("Traceback", "Stack Trace", 'File "'))
    store = open_workspace(file).store
    with open_instance(store) as instance:
        assert instance.get_runs_count() == 2  # `recsys env` made the two commands share one history
    assert not store.derived.exists()
