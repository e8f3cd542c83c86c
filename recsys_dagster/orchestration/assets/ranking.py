"""From candidates to lists."""

from recsys_dagster.dataset.scene import SCENE_INPUTS, SCENE_SETTINGS
from recsys_dagster.lists.checks import LIST_CHECKS
from recsys_dagster.lists.recommendations import write_recommendations
from recsys_dagster.orchestration.cutoff_asset import cutoff_asset
from recsys_dagster.ranking.training import GATE, write_ranker
from recsys_dagster.ranking.training_set import CLOSED_WINDOWS, outside_inputs, write_training_set
from recsys_dagster.store import Build


@cutoff_asset(
    group="ranking",
    inputs=SCENE_INPUTS,
    settings=[*SCENE_SETTINGS, "list_size", "ranking", "exposure"],
    checks=[CLOSED_WINDOWS],
    when=lambda project: project.learns_from_views,
    also_reads=lambda build: outside_inputs(build, build.cutoff),
)
def training_set(build: Build) -> None:
    """Candidates of many earlier cutoffs, with their features then and whether they were viewed next."""
    write_training_set(build)


@cutoff_asset(
    group="ranking", inputs=["training_set"], checks=[GATE], when=lambda project: project.learns_from_views
)
def ranker(build: Build) -> None:
    """XGBoost rank:ndcg above a popularity forecast, with its features' importance and the gate's verdict."""
    write_ranker(build)


@cutoff_asset(
    group="ranking",
    inputs=[*SCENE_INPUTS, "candidates", "ranker"],
    settings=[*SCENE_SETTINGS, "list_size", "ranking", "publish"],
    checks=LIST_CHECKS,
    when=lambda project: project.learns_from_views,
)
def recommendations(build: Build) -> None:
    """Each user's list with a reason for every row, a reserve of lower ranks, and a default list."""
    write_recommendations(build)
