"""Which project and store a command works on."""

import os
from pathlib import Path

from recsys_dagster.project import Project, load_project
from recsys_dagster.store import Store, Workspace


def open_workspace(project_file: Path | str | None = None, home: Path | str | None = None) -> Workspace:
    """Return the named project and its store, falling back on the environment and then on the demo."""
    project_file = project_file or os.environ.get("RECSYS_PROJECT")
    home = home or os.environ.get("RECSYS_HOME")
    if not project_file:
        from recsys_dagster.onboarding.simulation.demo import demo_project

        return open_demo(demo_project(demo_folder(home)), home)
    project = load_project(Path(project_file).expanduser())
    return Workspace(project, _store(project, home))


def demo_folder(home: Path | str | None) -> Path:
    return Path(home).expanduser() / "demo" if home else Path("recsys-demo")


def open_demo(project_file: Path, home: Path | str | None) -> Workspace:
    """Return a demo, with its store in `home` unless that is another project's."""
    project = load_project(project_file)
    is_taken = home and Store(Path(home).expanduser()).belongs_to_another(project.name)
    return Workspace(project, _store(project, None if is_taken else home))


def _store(project: Project, home: Path | str | None) -> Store:
    return Store(Path(home or project.folder / ".recsys").expanduser().resolve(), project.name)
