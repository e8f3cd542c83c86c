"""From lists to a verdict on them."""

from recsys_dagster.evaluation.metrics import write_metrics
from recsys_dagster.evaluation.outcomes import write_outcomes
from recsys_dagster.evaluation.window import current_window, older_data
from recsys_dagster.orchestration.cutoff_asset import cutoff_asset
from recsys_dagster.report.page import page_files, page_sources, write_report
from recsys_dagster.store import Build
from recsys_dagster.store.checks import unique_keys


@cutoff_asset(
    group="evaluation",
    inputs=["views", "catalog", "user_histories", "recommendations"],
    settings=["items"],
    checks=[unique_keys("outcomes", "user_id", "series")],
    when=lambda project: project.learns_from_views,
    sees_through=lambda project, cutoff: project.window_end(cutoff),
    also_reads=lambda build: [current_window(build), older_data(build)],
)
def outcomes(build: Build) -> None:
    """The titles that each user first viewed in the window after the cutoff. Empty while the window is open."""
    write_outcomes(build)


@cutoff_asset(
    group="evaluation",
    inputs=["outcomes", "eligible_items", "user_histories", "candidates", "ranker", "recommendations"],
    settings=["items", "list_size"],
    checks=[unique_keys("metrics", "system", "metric", "positives", "slice")],
    when=lambda project: project.learns_from_views,
)
def metrics(build: Build) -> None:
    """The served lists, the ranker and the simple orders, scored on the same users and candidates."""
    write_metrics(build)


@cutoff_asset(
    group="evaluation",
    # The page shows every asset's notes and failed checks. Those that a project lacks are left out.
    inputs=[
        *("views", "catalog", "rights", "users", "impressions"),
        *("item_enrichment", "item_cards", "item_embeddings", "eligible_items"),
        *("user_histories", "user_embeddings", "candidates", "llm_labels", "training_set", "ranker"),
        *(
            "recommendations",
            "outcomes",
            "metrics",
            "judge_scores",
            "experiment_report",
            "exposure_estimates",
        ),
    ],
    settings=[
        "name",
        "publish",
        "views",
        "items",
        "rights",
        "users",
        "impressions",
        "list_size",
        "retrieval",
        "ranking",
    ],
    also_reads=page_sources,
    also_writes=page_files,
)
def eval_report(build: Build) -> None:
    """A page that says whether to trust the lists, for whom they are worse, and where the misses are lost."""
    write_report(build)
