"""A destination, and a store's serving log, belong to one project file until someone says otherwise."""

import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from recsys_dagster.delivery.destination import Destination
from recsys_dagster.delivery.in_force import InForce
from recsys_dagster.delivery.manifest import Manifest
from recsys_dagster.digests import digest
from recsys_dagster.errors import UserError
from recsys_dagster.project import Project, load_project
from recsys_dagster.store import Store
from recsys_dagster.store.serving_log import publications, rows_file

WAYS_ON = (
    "For a trial, use `recsys run --no-publish`. "
    "If this file is to publish from now on, use `recsys publish --take-over`."
)


def mark_at(project: Project, folder: Path | None) -> str:
    """Return a digest of where the project file lies. Seen from a folder, it stays when both move."""
    return digest(os.path.relpath(project.file, folder.resolve()) if folder else project.file)


def owner_mark(project: Project, destination: Destination) -> str:
    return mark_at(project, Path(destination.root) if destination.is_folder else None)


def refuse_unless_owner(project: Project, store: Store, destination: Destination, found: InForce) -> None:
    latest = found.manifest
    if latest and latest.project != project.name:
        complaint = f"{destination.name} holds the lists of {latest.project!r}, not {project.name!r}."
    elif latest and latest.owner:
        if latest.owner == owner_mark(project, destination):
            return
        complaint = f"{destination.name} belongs to another project file than {project.file}."
    elif not _may_log(project, store):
        complaint = f"{store.records} logs what another project file than {project.file} has published."
    elif found.faults and not latest:
        complaint = f"{' '.join(found.faults)} So nothing shows that it belongs to {project.file}."
    elif latest and _likeliest_owner(project, store, destination, latest) != project.file:
        complaint = f"{destination.name} seems to belong to another project file than {project.file}."
    else:
        return
    raise UserError(f"{complaint} {WAYS_ON}")


def _may_log(project: Project, store: Store) -> bool:
    """A trial's sets, at a destination of its own, would count as served in experiments."""
    last = [entry.get("publisher") for entry in publications(store)[-1:]]
    return last in ([], [None], [mark_at(project, store.home)])


def _likeliest_owner(
    project: Project, store: Store, destination: Destination, latest: Manifest
) -> Path | None:
    """A set that names no owner was published from the store that logs it. Pick among that store's files."""
    if not rows_file(store, latest.publication).exists() and not any(
        entry["publication"] == latest.publication for entry in publications(store)
    ):
        return None
    folders = [home.parent for home in (*_first_home(store), store.home)]
    beside_destination = [Path(destination.root).parent] if destination.is_folder else []
    files = {
        file for folder in (*folders, *beside_destination, project.folder) for file in folder.glob("*.toml")
    }

    def doubts(file: Path) -> tuple[int, bool, bool, bool]:
        return (
            folders.index(file.parent) if file.parent in folders else len(folders),
            file.name != "project.toml",
            file.stat().st_mtime > latest.published_at.timestamp(),
            file == project.file,  # a tie goes against the one that asks
        )

    rivals = (file.resolve() for file in files if _publishes_to(file, project.name, destination))
    return min({project.file, *rivals}, key=doubts)


def _first_home(store: Store) -> list[Path]:
    """Return where the store lay at its first run, which tells a copy of it from the original."""
    history = (store.home / "dagster" / "history" / "runs.db").as_uri()
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"{history}?mode=ro", uri=True)) as db:
        first = "select value from run_tags where key = 'recsys/store' order by id limit 1"
        return [Path(home) for (home,) in db.execute(first)]
    return []


def _publishes_to(file: Path, name: str, destination: Destination) -> bool:
    with suppress(UserError):
        other = load_project(file)
        if other.name == name and other.publish:
            path = other.publish.path
            if destination.is_folder:
                return (other.folder / Path(path).expanduser()).resolve() == Path(destination.root).resolve()
            return path.rstrip("/").endswith(destination.root)
    return False
