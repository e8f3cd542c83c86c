"""The project that is used when none is named."""

from pathlib import Path

from filelock import FileLock

from recsys_dagster.simulation.export import write_warehouse
from recsys_dagster.simulation.service import Service

DEMO = Service()


def demo_project(folder: Path, service: Service = DEMO) -> Path:
    """Return the demo's project file in `folder`, simulating the service first unless it is there."""
    project_file = folder / "project.toml"
    if not project_file.exists():
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".simulating.lock"):  # the UI and its daemon start at the same time
            if not project_file.exists():
                write_warehouse(service, folder)
    return project_file
