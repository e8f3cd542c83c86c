"""A ranker that views teach."""

from datetime import date

from recsys_dagster.dataset.timeline import Known
from recsys_dagster.orchestration.cutoff_asset import cutoff_asset
from recsys_dagster.project import Project
from recsys_dagster.ranking.pool import outside_inputs
from recsys_dagster.ranking.trained import TrainedRanker
from recsys_dagster.ranking.training import GATE, write_ranker
from recsys_dagster.ranking.training_set import CLOSED_WINDOWS, TrainingSet, write_training_set
from recsys_dagster.ranking.tuning import write_tuning
from recsys_dagster.retrieval.tuned import Tuning
from recsys_dagster.store import Connection, Store


@cutoff_asset(group="ranking", when=lambda project: project.learns_from_views, also_reads=outside_inputs)
def tuning(db: Connection, project: Project, store: Store, cutoff: date, known: Known) -> Tuning:
    """The routes, their settings and the ranker's size that suit this log, chosen now and then on closed windows."""
    return write_tuning(db, project, store, cutoff, known)


@cutoff_asset(
    group="ranking",
    checks=[CLOSED_WINDOWS],
    when=lambda project: project.learns_from_views,
    also_reads=outside_inputs,
)
def training_set(
    db: Connection, project: Project, store: Store, cutoff: date, known: Known, tuning: Tuning
) -> TrainingSet:
    """Candidates of many earlier cutoffs, with their features then and whether they were viewed next."""
    return write_training_set(db, project, store, cutoff, known, tuning.routes)


@cutoff_asset(group="ranking", checks=[GATE], when=lambda project: project.learns_from_views)
def ranker(db: Connection, project: Project, training_set: TrainingSet, tuning: Tuning) -> TrainedRanker:
    """XGBoost rank:ndcg above a popularity forecast, with its features' importance and the gate's finding."""
    return write_ranker(db, project, training_set, tuning)
