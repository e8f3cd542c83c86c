"""The project that is used when none is named."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from filelock import FileLock

from recsys_dagster.onboarding.simulation.export import write_event_log, write_warehouse
from recsys_dagster.onboarding.simulation.service import Service

DEMO = Service(grades=True)


def write_demo(folder: Path) -> Path:
    return write_warehouse(DEMO, folder, with_page=True)


def write_habits(folder: Path) -> Path:
    return write_event_log(replace(DEMO, repeats=True), folder)


def demo_project(folder: Path, write: Callable[[Path], Path] = write_demo) -> Path:
    """Return the project file in `folder`, having `write` simulate its data first unless it is there."""
    project_file = folder / "project.toml"
    if not project_file.exists():
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".simulating.lock"):  # the UI and its daemon start at the same time
            if not project_file.exists():
                write(folder)
    return project_file
