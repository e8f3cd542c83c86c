"""A/B tests, and estimates corrected for exposure."""

from recsys_dagster.delivery.arm_lists import arm_files, write_arm_lists
from recsys_dagster.evaluation.window import current_window
from recsys_dagster.experiments.exposure.report import write_exposure_estimates
from recsys_dagster.experiments.exposure.showings import sets_served
from recsys_dagster.experiments.report import CHECKS, write_experiment_report
from recsys_dagster.orchestration.cutoff_asset import cutoff_asset
from recsys_dagster.project import Project
from recsys_dagster.store import Build
from recsys_dagster.store.checks import unique_keys
from recsys_dagster.store.forgotten import forgotten_hashes


@cutoff_asset(
    group="experiments",
    inputs=["views", "catalog", "rights", "users", "user_histories", "candidates", "ranker"],
    settings=["experiment", "items", "rights", "users", "list_size"],
    checks=[unique_keys("arm_lists", "user_id", "series")],
    when=lambda project: project.experiment is not None,
    also_reads=arm_files,
)
def arm_lists(build: Build) -> None:
    """The lists of the users whose arm is a simple order or a file, before the rules of publishing."""
    write_arm_lists(build)


@cutoff_asset(
    group="experiments",
    inputs=["views", "users", "impressions", "events"],
    settings=["experiment", "items", "users"],
    checks=CHECKS,
    when=lambda project: project.experiment is not None,
    also_reads=lambda build: [
        sets_served(build.project, build.store, build.cutoff),
        forgotten_hashes(build.store),
    ],
)
def experiment_report(build: Build) -> None:
    """Each arm against the control on the days served so far, and whether to ship, keep running or stop."""
    write_experiment_report(build)


@cutoff_asset(
    group="experiments",
    inputs=["views", "catalog", "impressions", "user_histories", "candidates", "ranker", "recommendations"],
    settings=["exposure", "items", "list_size"],
    when=lambda project: project.impressions is not None and project.learns_from_views,
    sees_through=Project.window_end,
    also_reads=lambda build: [
        current_window(build),
        sets_served(build.project, build.store, build.project.window_end(build.cutoff)),
    ],
)
def exposure_estimates(build: Build) -> None:
    """How well each system lists the titles that users viewed on being shown them, naive and corrected for position."""
    write_exposure_estimates(build)
