"""Drive a tiny simulated service through the real daemon: a backfill, the schedule, late data, a kill.

Run from the checkout: python -m benchmarks.daemon
"""

import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import dagster as dg
import psutil

from recsys_dagster.orchestration.instance import open_instance
from recsys_dagster.workspace import Workspace, open_workspace
from tests import live_service, recovery, services
from tests.dagster_dev import CHECKOUT, DAGSTER, dagster_dev, shared_environment, wait_for
from tests.live_service import DAY, NEWER, TODAY, YESTERDAY, consume


def dagster(workspace: Workspace, *arguments: str) -> None:
    environment = shared_environment(workspace.project.file)
    subprocess.run([*DAGSTER, *arguments], cwd=CHECKOUT, env=environment, check=True, capture_output=True)


def runs(instance: dg.DagsterInstance, status: str) -> list[dg.DagsterRun]:
    return list(instance.get_runs(dg.RunsFilter(statuses=[dg.DagsterRunStatus[status]])))


def backfill(workspace: Workspace, instance: dg.DagsterInstance, alone: Path) -> None:
    days = ["--from", str(NEWER - 6 * DAY), "--to", str(NEWER)]
    dagster(workspace, "job", "backfill", "-m", "recsys_dagster", "-j", "build_cutoff", *days, "--noprompt")
    wait_for(lambda: len(runs(instance, "SUCCESS")) == 7 or runs(instance, "FAILURE"), 1800)
    assert not runs(instance, "FAILURE")
    services.build(alone, NEWER)
    assert recovery.results(workspace.project.file, NEWER)[:3] == recovery.results(alone, NEWER)[:3]
    print("A seven-day backfill on an empty store gave the tables of a single run.")


def last_skip(instance: dg.DagsterInstance) -> str | None:
    [state] = [state for state in instance.all_instigator_state() if state.instigator_name == "daily"]
    ticks = instance.get_ticks(state.instigator_origin_id, state.selector_id, limit=1)
    return ticks[0].skip_reason if ticks else None


def schedule(workspace: Workspace, instance: dg.DagsterInstance) -> None:
    dagster(workspace, "schedule", "start", "daily")
    print("The schedule says:", wait_for(lambda: last_skip(instance)))
    assert consume(workspace)[0]["cutoff"] == str(NEWER)

    live_service.add_view(workspace, TODAY)
    [run] = wait_for(lambda: runs(instance, "STARTED"))
    assert run.tags["dagster/partition"] == str(YESTERDAY)
    worker = wait_for(lambda: worker_of(run))
    worker.kill()
    print("A view dated today arrived, yesterday's run began, and it was killed.")

    wait_for(lambda: consume(workspace)[0]["cutoff"] == str(YESTERDAY))
    wait_for(lambda: (last_skip(instance) or "").startswith("Up to date"))
    for run in reversed(instance.get_runs(dg.RunsFilter(tags={"dagster/schedule_name": "daily"}))):
        print(f"  {run.tags['dagster/partition']}  {run.status.value:<8} {run.tags['recsys/reason']}")
    print("Yesterday is published. The schedule says:", wait_for(lambda: last_skip(instance)))


def worker_of(run: dg.DagsterRun) -> psutil.Process | None:
    """Return the descendant of this process that holds the run's lock."""
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            is_worker = "spawn_main" in " ".join(process.cmdline())
            if is_worker and any(f"worker-{run.run_id}" in file.path for file in process.open_files()):
                return process
    return None


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        file = live_service.write(Path(name) / "service")
        workspace = open_workspace(services.configure(file, operations={"check_every_minutes": 1}))
        alone = recovery.copy_of(file, Path(name) / "alone")
        with dagster_dev(file), open_instance(workspace.store) as instance:
            backfill(workspace, instance, alone)
            schedule(workspace, instance)


if __name__ == "__main__":
    main()
