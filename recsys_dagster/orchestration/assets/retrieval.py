"""From histories to candidates."""

from recsys_dagster.dataset.histories import NOTHING_AFTER_CUTOFF, write_histories
from recsys_dagster.dataset.scene import SCENE_INPUTS, SCENE_SETTINGS
from recsys_dagster.orchestration.cutoff_asset import cutoff_asset
from recsys_dagster.plugins import plugin_sources
from recsys_dagster.retrieval.candidates import UNIQUE_KEYS, write_candidates
from recsys_dagster.retrieval.user_vectors import UNIT_VECTORS, has_vectors, write_user_vectors
from recsys_dagster.store import Build
from recsys_dagster.store.checks import unique_keys


@cutoff_asset(
    group="retrieval",
    inputs=["views", "catalog", "users"],
    settings=["items", "users"],
    checks=[NOTHING_AFTER_CUTOFF, unique_keys("history_rows", "user_code", "viewed_code")],
    when=lambda project: project.learns_from_views,
)
def user_histories(build: Build) -> None:
    """Each user's first view of each item, up to the cutoff."""
    write_histories(build)


@cutoff_asset(
    group="retrieval",
    inputs=SCENE_INPUTS,
    settings=SCENE_SETTINGS,
    checks=[UNIT_VECTORS],
    when=lambda project: project.learns_from_views and has_vectors(project),
)
def user_embeddings(build: Build) -> None:
    """One unit vector per user and space: the mean of what they viewed, recent views weighing more."""
    write_user_vectors(build)


@cutoff_asset(
    group="retrieval",
    inputs=[*SCENE_INPUTS, "user_embeddings"],
    settings=[*SCENE_SETTINGS, "list_size"],
    checks=[UNIQUE_KEYS],
    when=lambda project: project.learns_from_views,
    also_reads=lambda build: plugin_sources(build.project, build.project.retrieval.routes),
)
def candidates(build: Build) -> None:
    """The unseen, playable titles that any route proposes to a user, with every route's score and rank."""
    write_candidates(build)
