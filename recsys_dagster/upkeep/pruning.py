"""Drop the derived files of old cutoffs."""

from datetime import date
from pathlib import Path

from recsys_dagster.delivery.freshness import cutoff_states
from recsys_dagster.project import Project
from recsys_dagster.ranking import training_cache
from recsys_dagster.ranking.pool import earlier_cutoffs
from recsys_dagster.store import Store
from recsys_dagster.store.activity import alone, is_idle
from recsys_dagster.store.prune import bytes_in, files_before, remove_files
from recsys_dagster.store.serving_log import last_delivered_cutoff, publications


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
    newest = min(
        built[-1], (project.publish and last_delivered_cutoff(store)) or date.max
    )  # not a refused one
    oldest = date.fromordinal(max(newest.toordinal() - keep_days, 1))
    spared = [entry["cutoff"] for entry in publications(store)[-1:]]
    spared += [state.cutoff for state in cutoff_states(project, store) if state.is_open]
    oldest_trained = min(earlier_cutoffs(project, oldest, date.min), default=date.min)
    cached = (store.derived / training_cache.ROWS).glob("*.parquet")
    return [
        *files_before(store, oldest, spared),
        *(file for file in cached if file.stem < str(oldest_trained)),
    ]


def prune_if_idle(project: Project, store: Store) -> None:
    """Apply the retention setting, unless that would mean waiting for a run."""
    if project.operations.keep_days is not None and is_idle(store):
        prune(project, store, project.operations.keep_days)
