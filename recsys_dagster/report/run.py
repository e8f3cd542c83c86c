"""The assets that a cutoff's page tells of."""

from typing import NamedTuple

from recsys_dagster.evaluation.scorecard import Metrics
from recsys_dagster.experiments.exposure.report import ExposureEstimates
from recsys_dagster.experiments.report import ExperimentReport
from recsys_dagster.llm.judge_scores import JudgeScores
from recsys_dagster.ranking.trained import TrainedRanker
from recsys_dagster.retrieval.tuned import Tuning
from recsys_dagster.store import Table


class Run(NamedTuple):
    """The page shows each one's notes and failed checks."""

    views: Table | None
    catalog: Table | None
    rights: Table | None
    users: Table | None
    impressions: Table | None
    item_enrichment: Table | None
    item_cards: Table | None
    item_embeddings: Table | None
    eligible_items: Table
    user_histories: Table
    readers: Table | None
    user_embeddings: Table | None
    tuning: Tuning | None
    candidates: Table
    llm_labels: Table | None
    training_set: Table
    ranker: TrainedRanker
    recommendations: Table
    similar_items: Table
    shelves: Table | None
    outcomes: Table | None
    metrics: Metrics
    page_metrics: Table | None
    judge_scores: JudgeScores | None
    experiment_report: ExperimentReport | None
    exposure_estimates: ExposureEstimates | None

    @property
    def tables(self) -> list[Table]:
        return [table for table in self if table]
