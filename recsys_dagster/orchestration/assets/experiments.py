"""A/B tests, and estimates corrected for exposure."""

from datetime import date

from recsys_dagster.dataset.showings import sets_served
from recsys_dagster.dataset.window import window_of
from recsys_dagster.experiments.arm_lists import arm_files, write_arm_lists
from recsys_dagster.experiments.exposure.report import ExposureEstimates, write_exposure_estimates
from recsys_dagster.experiments.report import CHECKS, ExperimentReport, write_experiment_report
from recsys_dagster.orchestration.cutoff_asset import cutoff_asset
from recsys_dagster.project import Project
from recsys_dagster.ranking.trained import TrainedRanker
from recsys_dagster.retrieval.candidates import CandidateTable
from recsys_dagster.sources.results import ViewLog
from recsys_dagster.store import Connection, SourceTable, Store, Table
from recsys_dagster.store.checks import unique_keys
from recsys_dagster.store.forgotten import forgotten_hashes


@cutoff_asset(
    group="experiments",
    checks=[unique_keys("arm_lists", "user_id", "series")],
    when=lambda project: project.experiment,
    also_reads=arm_files,
)
def arm_lists(
    db: Connection,
    project: Project,
    store: Store,
    cutoff: date,
    views: SourceTable,
    catalog: SourceTable | None,
    rights: SourceTable | None,
    users: SourceTable | None,
    user_histories: Table,
    candidates: Table,
    ranker: TrainedRanker,
) -> Table:
    """The lists of the users whose arm is a simple order or a file, before the rules of publishing."""
    return write_arm_lists(db, project, store, cutoff, ranker)


@cutoff_asset(
    group="experiments",
    checks=CHECKS,
    when=lambda project: project.experiment,
    also_reads=lambda project, store, cutoff: [sets_served(project, store, cutoff), forgotten_hashes(store)],
)
def experiment_report(
    db: Connection,
    project: Project,
    store: Store,
    cutoff: date,
    views: SourceTable,
    catalog: SourceTable | None,
    users: SourceTable | None,
    impressions: SourceTable | None,
    events: SourceTable | None,
) -> ExperimentReport:
    """Each arm against the control on the days served so far, and whether to ship, keep running or stop."""
    return write_experiment_report(db, project, store, cutoff)


@cutoff_asset(
    group="experiments",
    when=lambda project: project.impressions and project.learns_from_views,
    sees_through=Project.window_end,
    also_reads=lambda project, store, cutoff, views: [
        window_of(project, cutoff, views),
        sets_served(project, store, project.window_end(cutoff)),
    ],
)
def exposure_estimates(
    db: Connection,
    project: Project,
    store: Store,
    cutoff: date,
    views: ViewLog,
    catalog: SourceTable | None,
    impressions: SourceTable,
    user_histories: Table,
    candidates: CandidateTable,
    ranker: TrainedRanker,
    recommendations: Table,
) -> ExposureEstimates:
    """How well each system lists the titles that users viewed on being shown them, naive and corrected for position."""
    is_open = window_of(project, cutoff, views) == "open"
    return write_exposure_estimates(db, project, store, cutoff, is_open, ranker, candidates.simple_orders)
