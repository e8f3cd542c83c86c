"""The project file, typed."""

from recsys_dagster.project.loading import load_project
from recsys_dagster.project.top_level import Project

__all__ = ["Project", "load_project"]
