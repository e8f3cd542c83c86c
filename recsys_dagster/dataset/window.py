"""Whether the days after a cutoff have all been logged."""

from datetime import date
from typing import Literal

from recsys_dagster.project import Project
from recsys_dagster.sources.results import ViewLog

WindowState = Literal["open", "provisional", "closed"]


def window_of(project: Project, cutoff: date, views: ViewLog) -> WindowState:
    """A window that ends on the log's last date is provisional: that day may be only partly there."""
    end = project.window_end(cutoff)
    if end > views.complete_through:
        return "open"
    return "provisional" if end == views.last_date else "closed"


def older_data(cutoff: date, views: ViewLog) -> str | None:
    """Return a sentence if the views stop short of the cutoff itself."""
    if views.complete_through >= cutoff:
        return None
    return (
        f"The data is older than the cutoff: the views are complete only through {views.complete_through}, "
        "so these lists know nothing of the days since."
    )
