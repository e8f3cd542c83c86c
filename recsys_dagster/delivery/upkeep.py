"""Pruning and forgetting, across the store and what was published from it."""

import shutil
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from recsys_dagster.content.encoder import forget_texts
from recsys_dagster.delivery.destination import Destination
from recsys_dagster.delivery.freshness import cutoff_states
from recsys_dagster.delivery.serving_log import publications
from recsys_dagster.delivery.shards import remove_user
from recsys_dagster.llm.replies import seal_journals
from recsys_dagster.project import Project
from recsys_dagster.ranking import training_cache
from recsys_dagster.ranking.training_set import earlier_cutoffs
from recsys_dagster.report.people import remove_from_pages
from recsys_dagster.store import Store, connect
from recsys_dagster.store.activity import alone, is_idle
from recsys_dagster.store.erase import erase_user
from recsys_dagster.store.forgotten import mark_forgotten
from recsys_dagster.store.prune import bytes_in, files_before, remove_files
from recsys_dagster.store.table import attach


def prune(project: Project, store: Store, keep_days: int, dry_run: bool = False) -> dict[Path, int]:
    """Remove old derived files, and return their sizes."""
    with alone(store):
        sizes = {file: bytes_in(file) for file in _prunable(project, store, keep_days)}
        if not dry_run:
            remove_files(store, list(sizes))
    return sizes


def _prunable(project: Project, store: Store, keep_days: int) -> list[Path]:
    """The cutoff in force stays, to be republished, and so do those whose metrics are still to come."""
    if not (built := store.cutoffs("recommendations")):
        return []
    oldest = date.fromordinal(max(built[-1].toordinal() - keep_days, 1))
    spared = [entry["cutoff"] for entry in publications(store)[-1:]]
    spared += [state.cutoff for state in cutoff_states(project, store) if state.is_open]
    oldest_trained = min(earlier_cutoffs(project, oldest, date.min), default=date.min)
    cached = (store.derived / training_cache.FOLDER).glob("*.parquet")
    return [
        *files_before(store, oldest, spared),
        *(file for file in cached if file.stem < str(oldest_trained)),
    ]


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
    with alone(store), store.lock("sources"), store.lock("publication"):
        mark_forgotten(store, user_id)  # first, so that no later run can bring them back
        shutil.rmtree(store.home / "drafts", ignore_errors=True)  # a killed read of the sources
        seal_journals(store)
        forget_texts(store, _profiles(project, store, user_id))
        forgotten = Forgotten(erase_user(project, store, user_id))
        remove_from_pages(store, user_id)
        if project.publish:
            forgotten.sets = _forget_in_sets(project, user_id)
    return forgotten


def _profiles(project: Project, store: Store, user_id: str) -> list[str]:
    """Return every version of the person's profile as it was embedded, since the cache goes by text."""
    if not store.path("users").exists():
        return []
    with connect(project) as db:
        attach(db, store, "users")
        theirs = "select distinct trim(profile) from users where user_id = ? and profile is not null"
        return [text for (text,) in db.execute(theirs, [user_id]).fetchall()]


def _forget_in_sets(project: Project, user_id: str) -> int:
    destination, found = Destination(project), 0
    with connect(project) as db:
        for name in destination.sets():
            if manifest := destination.manifest(name):
                found += remove_user(db, destination, manifest, user_id)
            else:
                destination.remove(name)  # unfinished, so nobody reads it
    return found
