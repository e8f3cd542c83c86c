import threading

import pytest

from benchmarks.dask_cluster import remade, two_workers
from recsys_dagster.dataset import timeline
from recsys_dagster.errors import UserError
from recsys_dagster.parallel import map_batches, on_threads
from recsys_dagster.project.ranking import Runtime
from tests import services


def test_results_come_in_order_when_a_later_task_ends_first():
    second_is_done = threading.Event()

    def work(task):
        if task == 0:
            assert second_is_done.wait(60)
        second_is_done.set()
        return task

    assert list(on_threads(work, range(9), threads=2)) == list(range(9))


def test_only_a_few_tasks_are_drawn_ahead():
    tasks = iter(range(1000))
    assert next(on_threads(str, tasks, threads=2)) == "0"
    assert next(tasks) < 10


def test_a_failure_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(on_threads(lambda task: 1 / task, [2, 1, 0, 3], threads=2))


def test_an_address_that_makes_no_sense_names_the_setting():
    with pytest.raises(UserError, match="dask_scheduler"):
        list(map_batches(str, [1], Runtime(dask_scheduler="nonsense://scheduler")))


def test_a_cluster_gives_the_local_lists_even_when_a_worker_is_killed(built_copy, tmp_path, monkeypatch):
    monkeypatch.setattr(timeline, "BATCH_USERS", 25)
    local = remade(built_copy, services.CUTOFF, None)
    assert all(rows for rows, _ in local)
    with two_workers(tmp_path / "dask") as cluster:
        assert remade(built_copy, services.CUTOFF, cluster.address) == local
        assert set(cluster.given) == {0, 1}

        cluster.kill_at = len(cluster.given) + 8
        assert remade(built_copy, services.CUTOFF, cluster.address) == local
        assert cluster.alive() == 1
