"""A table appears whole or not at all, and readers and writers never wait for each other."""

import json
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from recsys_dagster.errors import UserError
from recsys_dagster.store import Check, Table
from recsys_dagster.store.checks import RejectedError, unique_keys
from recsys_dagster.store.home import FORMAT_VERSION
from recsys_dagster.store.reading import open_cutoff
from tests.store.toy import CUTOFF, VIEWS, of_views

COUNT = of_views("total", "select count(*) as views from views")
ONE_MORE = [*VIEWS, "cy,8,2024-01-01"]


def test_a_writer_that_fails_leaves_the_old_table_and_nothing_else(toy):
    toy.make(COUNT)
    toy.log(*ONE_MORE)

    def fail_midway(db, views: Table):
        COUNT.write(db, views)
        raise OSError("No space left on device")

    with pytest.raises(OSError, match="No space"):
        toy.make(replace(COUNT, write=fail_midway))
    assert toy.rows("from total") == [(2,)]
    assert toy.files("total") == [f"{CUTOFF}.duckdb"]


def test_a_killed_writer_leaves_the_old_table_and_the_next_run_cleans_up(toy):
    toy.make(COUNT)
    toy.log(*ONE_MORE)
    program = f"""
import os, pathlib, signal
from tests.store.toy import Toy, asset
def write(db):
    db.execute("create table total as select 0; checkpoint")
    os.kill(os.getpid(), signal.SIGKILL)
Toy(pathlib.Path({str(toy.folder)!r})).make(asset("total", write))"""
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == -signal.SIGKILL
    assert toy.rows("from total") == [(2,)]
    assert len(toy.files("total")) > 1

    toy.make(COUNT)
    assert toy.rows("from total") == [(3,)]
    assert toy.files("total") == [f"{CUTOFF}.duckdb"]


def test_a_table_that_fails_a_check_is_never_published(toy):
    twice = of_views("twice", "select 1 as id from views", checks=[unique_keys("twice", "id")])
    with pytest.raises(RejectedError, match=r"twice failed its checks.*unique_keys"):
        toy.make(twice)
    assert toy.files("twice") == []


@pytest.mark.parametrize(("on_failure", "reused"), [("warn", True), ("block", False)])
def test_a_milder_check_publishes_and_a_blocking_one_is_tried_again(toy, on_failure, reused):
    recipe = replace(COUNT, checks=[Check("doubt", "", on_failure, offending_rows="from total")])
    toy.make(recipe)
    assert toy.rows("from total") == [(2,)]
    assert toy.make(recipe) is reused


def test_a_reader_blocks_nothing_and_keeps_its_own_view(toy):
    toy.make(COUNT)
    reader, _ = open_cutoff(toy.workspace.project, toy.workspace.store, CUTOFF)
    path = str(toy.workspace.store.path("total", CUTOFF))
    program = f"import duckdb; db = duckdb.connect({path!r}, read_only=True); print(flush=True); input()"
    with subprocess.Popen(
        [sys.executable, "-c", program], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as other:
        other.stdout.readline()
        toy.log(*ONE_MORE)
        toy.make(COUNT)
        other.communicate(b"\n")
    assert toy.rows("from total") == [(3,)]
    assert reader.execute("from total").fetchall() == [(2,)]


def test_two_writers_at_once_both_succeed_and_one_does_the_work(toy):
    with ThreadPoolExecutor(2) as writers:
        assert sorted(writers.map(toy.make, [COUNT, COUNT])) == [False, True]


@pytest.mark.parametrize("kept_share", [0, 0.01, 0.5])
def test_a_damaged_file_is_named_to_a_reader_and_built_again(toy, kept_share):
    toy.make(COUNT)
    path = toy.workspace.store.path("total", CUTOFF)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept_share)])
    with pytest.raises(UserError, match="total"):
        toy.rows("from total")
    assert not toy.make(COUNT)
    assert toy.rows("from total") == [(2,)]


def test_a_preview_holds_no_user_id(toy):
    toy.make(of_views("copied", "select user_id, item_id from views order by all"))
    _, tables = open_cutoff(toy.workspace.project, toy.workspace.store, CUTOFF)
    assert tables["copied"].preview == [{"item_id": "007"}, {"item_id": "7"}]


def test_a_store_of_a_newer_format_is_refused_untouched(toy):
    home = toy.workspace.store.home
    (home / "format.json").write_text(json.dumps({"format": FORMAT_VERSION + 1}))
    before = {file: file.stat().st_mtime_ns for file in home.rglob("*")}
    with pytest.raises(UserError, match="Upgrade"):
        toy.make(COUNT)
    assert {file: file.stat().st_mtime_ns for file in home.rglob("*")} == before


def test_a_damaged_format_file_is_named(toy):
    (toy.workspace.store.home / "format.json").write_text('{"format": 1, "project": toy}')
    with pytest.raises(UserError, match=r"format\.json"):
        toy.make(COUNT)
