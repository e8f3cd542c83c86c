"""What a home page shows besides one list."""

from datetime import date

from recsys_dagster.dataset.timeline import Known
from recsys_dagster.lists.checks import LIST_CHECKS
from recsys_dagster.lists.shelves.writing import shelf_conditions, write_shelves
from recsys_dagster.lists.similar_items import NEIGHBOURS_HOLD, write_similar_items
from recsys_dagster.orchestration.cutoff_asset import cutoff_asset
from recsys_dagster.project import Project
from recsys_dagster.ranking.trained import TrainedRanker
from recsys_dagster.store import Connection, Table


@cutoff_asset(group="page", checks=[NEIGHBOURS_HOLD])
def similar_items(db: Connection, project: Project, cutoff: date, known: Known) -> Table:
    """Twenty neighbours for each title: from co-viewing where there is enough, and from cards where there is not."""
    return write_similar_items(db, project, cutoff)


@cutoff_asset(
    group="page", checks=LIST_CHECKS, when=lambda project: project.shelves, also_reads=shelf_conditions
)
def shelves(
    db: Connection,
    project: Project,
    cutoff: date,
    known: Known,
    models: Table,
    ranker: TrainedRanker,
    recommendations: Table,
    similar_items: Table,
) -> Table:
    """Each user's home page: shelves in their own order, with no title twice, and a page for each audience."""
    return write_shelves(db, project, cutoff, ranker)
