"""Lists made on a Dask cluster of two worker processes equal the local ones, also when a worker is killed.

    python benchmarks/dask_cluster.py PROJECT.toml CUTOFF [--vector-cache FOLDER]

It starts the scheduler and the workers on loopback, and exits non-zero if any list differs.
"""

import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from pathlib import Path

import click
from distributed import LocalCluster, SchedulerPlugin

from recsys_dagster.orchestration.launch import run_cutoff
from recsys_dagster.store.reading import open_cutoff
from recsys_dagster.workspace import Workspace, open_workspace

HOST = "127.0.0.1"
PER_BATCH = ("candidates", "recommendations")


class Watch(SchedulerPlugin):
    """Counts the tasks that workers are given, and kills the one that gets task number `kill_at`."""

    def __init__(self, cluster: LocalCluster, workers: list[subprocess.Popen]) -> None:
        self.scheduler, self.address, self.workers = cluster.scheduler, cluster.scheduler_address, workers
        self.given: list[int] = []
        self.kill_at: int | None = None

    def transition(self, key, start, finish, *args, **kwargs) -> None:
        if finish == "processing":
            self.given.append(int(self.scheduler.tasks[key].processing_on.name))
            if len(self.given) == self.kill_at:
                self.workers[self.given[-1]].kill()

    def alive(self) -> int:
        return sum(worker.poll() is None for worker in self.workers)


@contextmanager
def two_workers(folder: Path) -> Iterator[Watch]:
    """Start a scheduler and two workers. They have no nanny, so one that is killed stays dead."""
    with LocalCluster(
        n_workers=0, host=HOST, dashboard_address=f"{HOST}:0", scheduler_kwargs={"dashboard": False}
    ) as cluster:
        command = [sys.executable, "-m", "dask", "worker", cluster.scheduler_address, "--host", HOST]
        command += ["--nthreads=1", "--no-nanny", "--no-dashboard", f"--dashboard-address={HOST}:0"]
        command += ["--memory-limit=0", f"--local-directory={folder}"]
        workers = [subprocess.Popen([*command, f"--name={n}"], stderr=subprocess.DEVNULL) for n in range(2)]
        try:
            cluster.wait_for_workers(2, timeout=120)
            watch = Watch(cluster, workers)
            cluster.scheduler.add_plugin(watch)
            yield watch
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def remade(workspace: Workspace, cutoff: date, scheduler: str | None) -> tuple:
    """Build the per-batch assets again, and return the count and hash of all their rows."""
    for asset in PER_BATCH:
        workspace.store.path(asset, cutoff).unlink(missing_ok=True)
    runtime = workspace.project.runtime.model_copy(update={"dask_scheduler": scheduler})
    project = workspace.project.model_copy(update={"runtime": runtime})
    run_cutoff(replace(workspace, project=project), cutoff, up_to=["recommendations"])
    db, _ = open_cutoff(project, workspace.store, cutoff, PER_BATCH)
    with db:
        return tuple(
            db.execute(f"select count(*), sum(hash(t)) from {name} t").fetchall()[0] for name in PER_BATCH
        )


@click.command(help=__doc__)
@click.argument("project", type=click.Path(exists=True))
@click.argument("cutoff", type=date.fromisoformat)
@click.option("--vector-cache", type=click.Path(exists=True), help="A store's derived/vector_cache.")
def main(project, cutoff, vector_cache):
    from harness import CACHE, heading, row

    with tempfile.TemporaryDirectory() as work, two_workers(Path(work, "dask")) as cluster:
        if vector_cache:
            shutil.copytree(vector_cache, Path(work, "store", CACHE))
        workspace = open_workspace(project, Path(work, "store"))
        local = remade(workspace, cutoff, None)
        note = f"`candidates` and `recommendations` of {workspace.project.name} at {cutoff}, built again."
        heading("Dask", note, "where", "wall s", "tasks", "workers left", "list rows", "equal to local")
        same = []
        for where in ("threads", "two workers", "two workers, one killed midway"):
            if "killed" in where:  # halfway through the candidates
                cluster.kill_at = max(len(cluster.given) // 4, 2)
            cluster.given.clear()
            start = time.perf_counter()
            made = remade(workspace, cutoff, None if where == "threads" else cluster.address)
            seconds = f"{time.perf_counter() - start:.1f}"
            same.append(made == local)
            row(
                where,
                seconds,
                len(cluster.given),
                cluster.alive(),
                f"{made[1][0]:,}",
                "yes" if same[-1] else "NO",
            )
        sys.exit(not all(same) or cluster.alive() != 1)


if __name__ == "__main__":
    main()
