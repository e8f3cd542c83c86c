"""Whether the days after a cutoff have all been logged."""

from datetime import date
from typing import Literal

from recsys_dagster.project import Project
from recsys_dagster.store import Build
from recsys_dagster.store.table import About

WindowState = Literal["open", "provisional", "closed"]


def window_of(project: Project, cutoff: date, views: About) -> WindowState:
    """A window that ends on the log's last date is provisional: that day may be only partly there."""
    end = project.window_end(cutoff).isoformat()
    if end > views.facts["complete_through"]:
        return "open"
    return "provisional" if end == views.facts["last_date"] else "closed"


def current_window(build: Build) -> WindowState:
    return window_of(build.project, build.cutoff, build.inputs["views"].about)


def older_data(build: Build) -> str | None:
    """Return a sentence if the views stop short of the cutoff itself."""
    through = build.inputs["views"].about.facts["complete_through"]
    if through >= build.cutoff.isoformat():
        return None
    return (
        f"The data is older than the cutoff: the views are complete only through {through}, "
        "so these lists know nothing of the days since."
    )
