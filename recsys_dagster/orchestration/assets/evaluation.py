"""From lists to figures on them."""

from datetime import date

from recsys_dagster.dataset.timeline import Known
from recsys_dagster.dataset.window import older_data, window_of
from recsys_dagster.evaluation.llm_metrics import write_llm_metrics
from recsys_dagster.evaluation.metrics import write_metrics
from recsys_dagster.evaluation.outcomes import Outcomes, write_outcomes
from recsys_dagster.evaluation.page_metrics import write_page_metrics
from recsys_dagster.evaluation.scorecard import Metrics
from recsys_dagster.lists.conditions import define_conditions
from recsys_dagster.orchestration.cutoff_asset import cutoff_asset
from recsys_dagster.project import Project
from recsys_dagster.ranking.trained import TrainedRanker
from recsys_dagster.retrieval.candidates import CandidateTable
from recsys_dagster.sources.results import ViewLog
from recsys_dagster.store import Connection, SourceTable, Table
from recsys_dagster.store.checks import unique_keys

ONE_FIGURE_EACH = unique_keys("metrics", "system", "metric", "positives", "slice")


@cutoff_asset(
    group="evaluation",
    checks=[unique_keys("outcomes", "user_id", "series")],
    when=lambda project: project.learns_from_views,
    sees_through=Project.window_end,
    also_reads=lambda project, cutoff, views: [window_of(project, cutoff, views), older_data(cutoff, views)],
)
def outcomes(
    db: Connection,
    project: Project,
    cutoff: date,
    views: ViewLog,
    catalog: SourceTable | None,
    user_histories: Table,
    recommendations: Table,
) -> Outcomes:
    """The titles that each user first viewed in the window after the cutoff. Empty while the window is open."""
    return write_outcomes(db, project, cutoff, views)


@cutoff_asset(
    name="metrics",
    group="evaluation",
    checks=[ONE_FIGURE_EACH],
    when=lambda project: project.learns_from_views,
)
def metrics_by_views(
    db: Connection,
    project: Project,
    cutoff: date,
    outcomes: Outcomes,
    eligible_items: Table,
    user_histories: Table,
    candidates: CandidateTable,
    ranker: TrainedRanker,
    recommendations: Table,
) -> Metrics:
    """The served lists, the ranker and the simple orders, scored on the same users and candidates."""
    return write_metrics(db, project, cutoff, outcomes, candidates, ranker)


@cutoff_asset(
    name="metrics",
    group="evaluation",
    checks=[ONE_FIGURE_EACH],
    when=lambda project: not project.learns_from_views,
)
def metrics_by_llm(
    db: Connection,
    project: Project,
    eligible_items: Table,
    user_histories: Table,
    readers: Table,
    candidates: Table,
    llm_labels: Table,
    recommendations: Table,
) -> Metrics:
    """The ranker against cosine order on held-out users, by the LLM's labels; and candidate recall."""
    return write_llm_metrics(db, project)


@cutoff_asset(
    group="page",
    when=lambda project: project.learns_from_views and (project.shelves or project.pins or project.quotas),
    also_reads=lambda db, cutoff: define_conditions(db, cutoff),
)
def page_metrics(
    db: Connection,
    project: Project,
    cutoff: date,
    known: Known,
    outcomes: Outcomes,
    candidates: Table,
    ranker: TrainedRanker,
    recommendations: Table,
    shelves: Table | None,
) -> Table:
    """The share of next views that were on the page, beside as many popular titles; and what pins and quotas cost."""
    return write_page_metrics(db, project, cutoff, ranker)
