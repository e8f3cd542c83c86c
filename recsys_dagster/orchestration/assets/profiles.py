"""The profile track: the assets of a project whose labels come from an LLM."""

from functools import partial

from recsys_dagster.content.model import locate_model
from recsys_dagster.llm.asking import answers_check, judge_version
from recsys_dagster.llm.verdicts import verdicts_version
from recsys_dagster.orchestration.cutoff_asset import cutoff_asset
from recsys_dagster.profiles.candidates import write_candidates
from recsys_dagster.profiles.labels import write_labels
from recsys_dagster.profiles.lists import RULES_HOLD, write_recommendations
from recsys_dagster.profiles.metrics import write_metrics
from recsys_dagster.profiles.model import write_ranker, write_training_set
from recsys_dagster.profiles.readers import write_user_embeddings
from recsys_dagster.store import Build
from recsys_dagster.store.checks import unique_keys

profile_asset = partial(cutoff_asset, when=lambda project: not project.learns_from_views)


@profile_asset(
    group="retrieval",
    inputs=["users", "views"],
    settings=["items", "users", "embedding"],
    also_reads=lambda build: locate_model(build.project).version,
)
def user_embeddings(build: Build) -> None:
    """One unit vector per profile, and the 80/20 split of users by a hash of their ID."""
    write_user_embeddings(build)


@profile_asset(
    group="retrieval",
    inputs=["views", "item_cards", "item_embeddings", "eligible_items", "user_embeddings"],
    settings=["items", "list_size"],
    checks=[unique_keys("candidates", "user_id", "series")],
)
def candidates(build: Build) -> None:
    """The eligible items nearest to each profile by cosine."""
    write_candidates(build)


@profile_asset(
    group="llm",
    inputs=["item_cards", "user_embeddings", "candidates"],
    settings=["llm"],
    checks=[answers_check("block")],
    also_reads=lambda build: [judge_version(build, "interest"), verdicts_version(build.store)],
)
def llm_labels(build: Build) -> None:
    """Whether an LLM thinks that each user is interested in each candidate. A failure is null, never 0."""
    write_labels(build)


@profile_asset(group="ranking", inputs=["item_embeddings", "user_embeddings", "llm_labels"])
def training_set(build: Build) -> None:
    """The labelled candidates of the training users, with both vectors. A verdict overrides its label."""
    write_training_set(build)


@profile_asset(group="ranking", inputs=["training_set"])
def ranker(build: Build) -> None:
    """LambdaMART on the two vectors and their cosine. It imitates the LLM."""
    write_ranker(build)


@profile_asset(
    group="ranking",
    inputs=[
        "catalog",
        "rights",
        "users",
        "views",
        "item_embeddings",
        "user_embeddings",
        "candidates",
        "ranker",
    ],
    settings=["views", "items", "rights", "users", "list_size"],
    checks=[unique_keys("recommendations", "user_id", "rank"), RULES_HOLD],
)
def recommendations(build: Build) -> None:
    """Each user's list. A score orders one list, and is not a probability."""
    write_recommendations(build)


@profile_asset(
    group="evaluation",
    inputs=["user_embeddings", "candidates", "llm_labels", "recommendations"],
    settings=["list_size"],
)
def metrics(build: Build) -> None:
    """The ranker against cosine order on held-out users, by the LLM's labels; and candidate recall."""
    write_metrics(build)
