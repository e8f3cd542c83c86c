"""Pruning and forgetting, across the store and what was published from it."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from recsys_dagster.delivery.destination import Destination
from recsys_dagster.delivery.serving_log import publications
from recsys_dagster.delivery.shards import remove_user
from recsys_dagster.project import Project
from recsys_dagster.store import Store, connect
from recsys_dagster.store.activity import alone, is_idle
from recsys_dagster.store.erase import erase_user
from recsys_dagster.store.forgotten import mark_forgotten
from recsys_dagster.store.prune import bytes_in, prunable_files, remove_files


def prune(project: Project, store: Store, keep_days: int, dry_run: bool = False) -> dict[Path, int]:
    """Remove old derived files, and return their sizes. The cutoff in force stays, to be republished."""
    with alone(store):
        in_force = [entry["cutoff"] for entry in publications(store)[-1:]]
        sizes = {file: bytes_in(file) for file in prunable_files(project, store, keep_days, in_force)}
        if not dry_run:
            remove_files(store, list(sizes))
    return sizes


def prune_if_idle(project: Project, store: Store) -> None:
    """Apply the retention setting, unless that would mean waiting for a run."""
    if project.operations.keep_days is not None and is_idle(store):
        prune(project, store, project.operations.keep_days)


@dataclass
class Forgotten:
    """How many of each held the person."""

    files: int = 0
    sets: int = 0


def forget(project: Project, store: Store, user_id: str) -> Forgotten:
    """Remove a person from all that was written. If this is cut short, running it again finishes it."""
    from recsys_dagster.evaluation.report.people import remove_from_pages
    from recsys_dagster.llm.replies import seal_journals

    with alone(store), store.lock("sources"), store.lock("publication"):
        mark_forgotten(store, user_id)  # first, so that no later run can bring them back
        shutil.rmtree(store.home / "drafts", ignore_errors=True)  # a killed read of the sources
        seal_journals(store)
        forgotten = Forgotten(erase_user(project, store, user_id))
        remove_from_pages(store, user_id)
        if project.publish:
            forgotten.sets = _forget_in_sets(project, user_id)
    return forgotten


def _forget_in_sets(project: Project, user_id: str) -> int:
    destination, found = Destination(project), 0
    with connect(project) as db:
        for name in destination.sets():
            if manifest := destination.manifest(name):
                found += remove_user(db, destination, manifest, user_id)
            else:
                destination.remove(name)  # unfinished, so nobody reads it
    return found
