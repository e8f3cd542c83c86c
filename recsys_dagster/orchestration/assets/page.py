"""What a home page shows besides one list."""

from datetime import date

from recsys_dagster.dataset.timeline import Known
from recsys_dagster.lists.similar_items import NEIGHBOURS_HOLD, write_similar_items
from recsys_dagster.orchestration.cutoff_asset import cutoff_asset
from recsys_dagster.project import Project
from recsys_dagster.store import Connection, Table


@cutoff_asset(group="page", checks=[NEIGHBOURS_HOLD])
def similar_items(db: Connection, project: Project, cutoff: date, known: Known) -> Table:
    """Twenty neighbours for each title: from co-viewing where there is enough, and from cards where there is not."""
    return write_similar_items(db, project, cutoff)
