import os
import random
import subprocess
import sys
import threading

import duckdb
import pytest

from recsys_dagster.store.activity import alone, working
from tests import live_service, recovery
from tests.live_service import NEWER, OLDER, YESTERDAY, add_view, command, consume


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    """The service's files, how long a first run on them takes, and its results."""
    original = live_service.write(tmp_path_factory.mktemp("original"))
    file = recovery.copy_of(original, tmp_path_factory.mktemp("undisturbed"))
    return original, recovery.timed_run(file, NEWER), recovery.results(file, NEWER)


def test_runs_killed_one_after_another_leave_a_store_that_the_next_run_finishes(undisturbed, tmp_path):
    original, seconds, results = undisturbed
    file, moments = recovery.copy_of(original, tmp_path), random.Random(0)
    kills = 0
    for _ in range(4):
        kills += recovery.kill_after(file, NEWER, moments.uniform(0.05, 0.5) * seconds)
        recovery.assert_whole(file)
    assert kills
    recovery.assert_recovers(file, NEWER, results)


def test_a_full_disk_is_named_and_costs_nothing(undisturbed, tmp_path):
    original, _, results = undisturbed
    file = recovery.copy_of(original, tmp_path)
    for largest_file in (20_000, 300_000):  # the first stops Dagster's history, the second a table
        assert recovery.finish(recovery.start_run(file, NEWER, largest_file)) == 1
        assert "full" in file.with_name("output.txt").read_text().splitlines()[-1]
    recovery.assert_recovers(file, NEWER, results)


def test_two_runs_of_one_cutoff_at_once_both_succeed_and_publish_once(undisturbed, tmp_path):
    original, _, results = undisturbed
    file = recovery.copy_of(original, tmp_path)
    runs = [recovery.start_run(file, NEWER) for _ in range(2)]
    assert [recovery.finish(run) for run in runs] == [0, 0]
    assert recovery.results(file, NEWER) == results


def test_cutoffs_built_before_change_no_table(undisturbed, live):
    assert recovery.results(live.project.file, NEWER)[:3] == undisturbed[2][:3]


@pytest.mark.parametrize("source", ["item_information_table/*/*.parquet", "profiles.csv"])
def test_a_truncated_source_stops_the_run_and_costs_nothing(live, source):
    before, file = recovery.results(live.project.file, NEWER), max(live.project.folder.glob(source))
    whole = file.read_bytes()
    file.write_bytes(whole[: len(whole) // 3])
    refused = command(live, "run", "--cutoff", YESTERDAY)
    assert refused.exit_code == 1
    assert file.name in refused.output
    file.write_bytes(whole)
    assert command(live, "run", "--cutoff", NEWER).exit_code == 0
    assert recovery.results(live.project.file, NEWER) == before


def test_a_reader_holding_a_table_open_blocks_no_run(live):
    count = "select count(distinct user_id) from recommendations"
    with duckdb.connect(live.store.path("recommendations", NEWER), read_only=True) as reader:
        [(users,)] = reader.execute(count).fetchall()
        add_view(live, OLDER)
        assert recovery.finish(recovery.start_run(live.project.file, NEWER)) == 0
        assert reader.execute(count).fetchall() == [(users,)]
    assert consume(live)[0]["users"] == users + 1


def test_leftovers_are_swept_only_when_nobody_else_is_working(live, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    ended = subprocess.Popen([sys.executable, "-c", ""])
    ended.wait()
    dead, living = (tmp_path / f"recsys-spill-{pid}-0" for pid in (ended.pid, os.getpid()))
    partial = live.store.records / ".1.parquet.0.partial"
    with working(live.store):
        partial.touch()
        dead.mkdir()
        living.mkdir()
        with working(live.store):
            assert partial.exists()
    with working(live.store):
        assert (partial.exists(), dead.exists(), living.exists()) == (False, False, True)


def test_upkeep_waits_for_runs(live):
    order = []

    def upkeep():
        with alone(live.store):
            order.append("upkeep")

    waiter = threading.Thread(target=upkeep)
    with working(live.store):
        waiter.start()
        waiter.join(0.3)
        order.append("run")
    waiter.join()
    assert order == ["run", "upkeep"]
