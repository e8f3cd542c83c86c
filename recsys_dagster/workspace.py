"""Which project and store a command works on."""

import os
from dataclasses import dataclass
from pathlib import Path

from recsys_dagster.project import Project, load_project
from recsys_dagster.store import Store


@dataclass(frozen=True)
class Workspace:
    project: Project
    store: Store


def open_workspace(project_file: Path | str | None = None, home: Path | str | None = None) -> Workspace:
    """Return the named project and its store, falling back on the environment and then on the demo."""
    project_file = project_file or os.environ.get("RECSYS_PROJECT")
    home = home or os.environ.get("RECSYS_HOME")
    if not project_file:
        from recsys_dagster.simulation.demo import demo_project

        project_file = demo_project(Path(home) / "demo" if home else Path("recsys-demo"))
    project = load_project(Path(project_file).expanduser())
    return Workspace(project, Store(Path(home or project.folder / ".recsys").expanduser().resolve()))
