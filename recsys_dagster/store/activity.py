"""Who is working in a store. Runs work side by side; pruning and forgetting need it to themselves.

Each worker holds a file lock, which the system frees even after `kill -9`.
"""

import os
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil
from filelock import Timeout

from recsys_dagster.store.files import PARTIAL
from recsys_dagster.store.home import Store


@contextmanager
def working(store: Store, worker: str | None = None) -> Iterator[None]:
    """Announce work in the store, after clearing what killed workers left."""
    lock = store.lock(f"worker-{worker or uuid.uuid4()}")
    with store.lock("entrance"):
        if is_idle(store):
            _sweep(store)
        lock.acquire()
    try:
        yield
    finally:
        Path(lock.lock_file).unlink(missing_ok=True)
        lock.release()


@contextmanager
def alone(store: Store) -> Iterator[None]:
    """Wait for all work in the store to end, and keep new work waiting."""
    with store.lock("entrance"):
        for file in _worker_locks(store):
            with store.lock(file.stem):
                pass
        _sweep(store)
        yield


def is_working(store: Store, worker: str) -> bool:
    if not (store.home / "locks" / f"worker-{worker}.lock").exists():
        return False
    try:
        with store.lock(f"worker-{worker}").acquire(blocking=False):
            return False
    except Timeout:
        return True


def is_idle(store: Store) -> bool:
    return not any(is_working(store, file.stem.removeprefix("worker-")) for file in _worker_locks(store))


def _worker_locks(store: Store) -> list[Path]:
    return list((store.home / "locks").glob("worker-*.lock"))


def _sweep(store: Store) -> None:
    """Remove half-written files, the locks of the dead, and what DuckDB spilled for them."""
    folders = (store.derived, store.records, store.reports)
    partials = [file for folder in folders for file in folder.rglob(f".*{PARTIAL}*")]
    for file in (*partials, *store.home.glob(f".*{PARTIAL}"), *_worker_locks(store)):
        file.unlink(missing_ok=True)
    for spill in Path(tempfile.gettempdir()).glob("recsys-spill-[0-9]*-*"):
        if not psutil.pid_exists(int(spill.name.split("-")[2])):
            shutil.rmtree(spill, ignore_errors=True)  # it may be another account's


@contextmanager
def rehearsal(store: Store) -> Iterator[Store]:
    """Yield a store of links to this one's files. Files are replaced, never edited, so this one stays as it is."""
    with scratch_folder() as home:
        for file in (*store.home.glob("*"), *store.derived.rglob("*"), *store.records.rglob("*")):
            if file.is_file():
                link = home / file.relative_to(store.home)
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(file)
        yield Store(home, store.project_name)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Yield a temporary folder that is swept up even if this process is killed."""
    with tempfile.TemporaryDirectory(prefix=f"recsys-spill-{os.getpid()}-") as folder:
        yield Path(folder)
