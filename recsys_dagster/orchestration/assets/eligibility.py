"""What may be listed."""

from recsys_dagster.dataset.eligibility import write_eligible_items
from recsys_dagster.orchestration.cutoff_asset import cutoff_asset
from recsys_dagster.store import Build
from recsys_dagster.store.checks import unique_keys


@cutoff_asset(
    group="retrieval",
    inputs=["catalog", "rights", "users", "views"],
    settings=["items", "rights", "users"],
    checks=[unique_keys("eligible_items", "item_id")],
)
def eligible_items(build: Build) -> None:
    """The items that may be listed as the cutoff ends, by what was known then. Age, offers and region bind per user."""
    write_eligible_items(build)
