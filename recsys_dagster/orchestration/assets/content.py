"""Cards and their vectors."""

from recsys_dagster.content.cards import write_cards
from recsys_dagster.content.embeddings import UNIT_VECTORS, write_embeddings
from recsys_dagster.content.model import locate_model
from recsys_dagster.content.template import template_version
from recsys_dagster.orchestration.cutoff_asset import cutoff_asset
from recsys_dagster.store import Build
from recsys_dagster.store.checks import unique_keys


@cutoff_asset(
    group="content",
    inputs=["catalog", "item_enrichment"],
    settings=["items", "users", "embedding", "publish"],
    also_reads=lambda build: template_version(build.project),
    checks=[unique_keys("item_cards", "item_id")],
    when=lambda project: project.has_text,
)
def item_cards(build: Build) -> None:
    """One text per item: its fields under their names, as known at the cutoff, with content first."""
    write_cards(build)


@cutoff_asset(
    group="content",
    inputs=["item_cards"],
    settings=["embedding"],
    also_reads=lambda build: locate_model(build.project).version,
    checks=[UNIT_VECTORS, unique_keys("item_embeddings", "item_id")],
    when=lambda project: project.has_text,
)
def item_embeddings(build: Build) -> None:
    """One unit vector per card. Only cards that no earlier run has met are sent through the model."""
    write_embeddings(build)
