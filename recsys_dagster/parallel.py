"""Apply one function to a stream of batches, on threads or on a Dask cluster."""

import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from threadpoolctl import threadpool_limits

from recsys_dagster.errors import UserError
from recsys_dagster.project.ranking import Runtime


def map_batches[Task, Result](
    work: Callable[[Task], Result], tasks: Iterable[Task], runtime: Runtime
) -> Iterator[Result]:
    """Yield the results in order. `work` carries the arrays that all batches share."""
    if runtime.dask_scheduler:
        return _on_dask(work, tasks, runtime.dask_scheduler)
    return on_threads(work, tasks, runtime.threads)


def on_threads[Task, Result](
    work: Callable[[Task], Result], tasks: Iterable[Task], threads: int
) -> Iterator[Result]:
    # One BLAS thread each: more would fight over the cores, and change the last digits.
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(threads) as pool:
        yield from _in_order((pool.submit(work, task) for task in tasks), ahead=threads)


def _on_dask[Task, Result](
    work: Callable[[Task], Result], tasks: Iterable[Task], address: str
) -> Iterator[Result]:
    try:
        from distributed import Client

        client = Client(address, set_as_default=False)
    except ImportError:
        raise UserError("[runtime] dask_scheduler needs the dask extra: pip install '.[dask]'") from None
    except (OSError, ValueError) as error:
        raise UserError(f"[runtime] dask_scheduler: cannot reach {address}: {error}") from None
    with client, warnings.catch_warnings():
        try:
            client.wait_for_workers(1, timeout=60)
        except TimeoutError:
            raise UserError(
                f"[runtime] dask_scheduler: no worker has joined {address} in a minute."
            ) from None
        # Submitted, not scattered: the scheduler can then send it again when a worker dies.
        warnings.filterwarnings("ignore", "Sending large graph")
        shared = client.submit(lambda: work, pure=False)
        futures = (client.submit(_call_on_worker, shared, task, pure=False) for task in tasks)
        yield from _in_order(futures, ahead=2 * max(sum(client.nthreads().values()), 1))


def _call_on_worker[Task, Result](work: Callable[[Task], Result], task: Task) -> Result:
    threadpool_limits(1, "blas")
    return work(task)


def _in_order(futures: Iterable[Any], ahead: int) -> Iterator[Any]:
    """Keep only a few tasks under way, so that memory does not grow with their number."""
    pending: deque[Any] = deque()
    for future in futures:
        pending.append(future)
        if len(pending) > ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()
