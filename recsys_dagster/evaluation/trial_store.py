"""A store that lasts for one comparison, so that a trial project leaves no mark on the real one."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from recsys_dagster.project import Project
from recsys_dagster.sources.archive import LEDGER, READING_ONLY
from recsys_dagster.sources.confirmations import CONFIRMED
from recsys_dagster.sources.roles import Mapping, mappings
from recsys_dagster.store import Store, Workspace
from recsys_dagster.store.activity import scratch_folder

# Keyed by content, so both projects gain by sharing them, and no paid reply goes with the trial.
SHARED = ("derived/vector_cache", "records/llm_replies", "locks")


@contextmanager
def trial_workspace(project: Project, beside: Workspace) -> Iterator[Workspace]:
    """Yield `project` with a temporary store that knows what `beside` has archived and whom it forgot."""
    with scratch_folder() as home:
        for name in SHARED:
            (beside.store.home / name).mkdir(parents=True, exist_ok=True)
            (home / name).parent.mkdir(exist_ok=True)
            (home / name).symlink_to(beside.store.home / name, target_is_directory=True)
        alike = {name for name, same in shared_archives(project, beside.project).items() if same}
        alike |= {name for name, _ in _event_logs(project) & _event_logs(beside.project)}
        kinds = [f"{prefix}_{name}" for name in alike for prefix in ("archive", LEDGER)]
        for kind in ("forgotten", *kinds, *(f"{CONFIRMED}_{one.asset}" for one in mappings(project))):
            _copy(beside.store.records / kind, home / "records" / kind)
        yield Workspace(project, Store(home))


def shared_archives(project: Project, other: Project) -> dict[str, bool]:
    """Say of each archived source of `project` whether `other` archives the same file in the same way.

    If not, its rows would hide the very change that is on trial, such as another card.
    """
    theirs = {mapping.asset: _reading(other, mapping) for mapping in mappings(other)}
    return {
        mapping.asset: _reading(project, mapping) == theirs.get(mapping.asset)
        for mapping in mappings(project)
        if mapping.is_archived
    }


def _event_logs(project: Project) -> set[tuple[str, Path]]:
    """However a log is mapped, its files overrule its archive but for the days that they have dropped."""
    logs = (mapping for mapping in mappings(project) if mapping.time and not mapping.is_archived)
    return {(log.asset, (project.folder / log.section.path).resolve()) for log in logs}


def _reading(project: Project, mapping: Mapping) -> object:
    return (project.folder / mapping.section.path).resolve(), mapping.section.model_dump(exclude=READING_ONLY)


def _copy(source: Path, target: Path) -> None:
    if source.exists():
        shutil.copytree(source, target)
