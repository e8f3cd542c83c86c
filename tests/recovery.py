"""Disturb a run of the tiny live service, and verify what it leaves."""

import multiprocessing
import resource
import shutil
import sys
import time
from pathlib import Path

import duckdb
import pyarrow.parquet as pq

from recsys_dagster.store.serving_log import publications
from recsys_dagster.workspace import open_workspace
from tests import services
from tests.live_service import command, consume, lists_of

# Runs are forked from a process that has done the imports, so that kills land in the work itself.
processes = multiprocessing.get_context("forkserver")
processes.set_forkserver_preload(
    [__name__, "recsys_dagster.orchestration.session", "pandas", "scipy.stats", "xgboost", "scipy.optimize"]
)


def _run(file: Path, cutoff, output: Path, largest_file: int | None) -> None:
    if largest_file:
        resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))
    result = command(file, "run", "--cutoff", cutoff)
    output.write_text(result.output)
    sys.exit(result.exit_code)


def start_run(file: Path, cutoff, largest_file: int | None = None):
    """Start `recsys run` in a process of its own. What it prints goes to output.txt beside the project."""
    process = processes.Process(target=_run, args=(file, cutoff, file.with_name("output.txt"), largest_file))
    process.start()
    return process


def finish(process) -> int:
    process.join()
    return process.exitcode


def timed_run(file: Path, cutoff) -> float:
    process, began = start_run(file, cutoff), time.monotonic()
    assert finish(process) == 0
    return time.monotonic() - began


def copy_of(file: Path, folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    return shutil.copytree(file.parent, folder) / file.name


def assert_whole(file: Path) -> None:
    """Every stored table, every record and the published set can be read in full."""
    workspace = open_workspace(file)
    for path in workspace.store.derived.rglob("*.duckdb"):
        with duckdb.connect(path, read_only=True) as db:
            for (table,) in db.execute("select table_name from duckdb_tables()").fetchall():
                db.sql(f'from "{table}"').to_arrow_table()
    for path in workspace.store.records.rglob("*.parquet"):
        pq.ParquetFile(path).read()
    if (file.parent / "out" / "latest").exists():
        consume(workspace)


def results(file: Path, cutoff) -> tuple:
    """Return a cutoff's lists and metrics, the published lists, and the cutoffs in the serving log."""
    workspace = open_workspace(file)
    tables = [
        services.rows(workspace, f"from {name} order by all", cutoff) for name in ("reserve", "metrics")
    ]
    return (
        *tables,
        lists_of(consume(workspace)[1]),
        [entry["cutoff"] for entry in publications(workspace.store)],
    )


def assert_recovers(file: Path, cutoff, undisturbed: tuple) -> None:
    """With no clean-up, the next run gives the undisturbed results and leaves no rubbish."""
    assert_whole(file)
    assert finish(start_run(file, cutoff)) == 0, file.with_name("output.txt").read_text()
    assert results(file, cutoff) == undisturbed
    patterns = ("*.partial*", "worker-*.lock", ".dagster-draft", "drafts")
    assert [path for pattern in patterns for path in file.parent.rglob(pattern)] == []
    assert all((folder / "manifest.json").exists() for folder in (file.parent / "out" / "sets").iterdir())


def kill_after(file: Path, cutoff, seconds: float) -> bool:
    """Send a run SIGKILL. Return whether it was still going."""
    process = start_run(file, cutoff)
    process.join(seconds)
    process.kill()
    return finish(process) < 0
