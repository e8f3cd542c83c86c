"""From candidates to lists."""

from datetime import date

from recsys_dagster.dataset.timeline import Known
from recsys_dagster.lists.checks import LIST_CHECKS
from recsys_dagster.lists.recommendations import write_recommendations
from recsys_dagster.orchestration.cutoff_asset import cutoff_asset
from recsys_dagster.project import Project
from recsys_dagster.ranking.trained import TrainedRanker
from recsys_dagster.store import Connection, Table


@cutoff_asset(group="ranking", checks=LIST_CHECKS)
def recommendations(
    db: Connection,
    project: Project,
    cutoff: date,
    known: Known,
    models: Table,
    candidates: Table,
    ranker: TrainedRanker,
) -> Table:
    """Each user's list with a reason for every row, a reserve of lower ranks, and a default list for each audience."""
    return write_recommendations(db, project, cutoff, ranker)
