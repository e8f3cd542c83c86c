"""Cards and their vectors."""

from datetime import date

from recsys_dagster.content.cards import write_cards
from recsys_dagster.content.embeddings import UNIT_VECTORS, write_embeddings
from recsys_dagster.content.locating import locate_model
from recsys_dagster.content.template import template_version
from recsys_dagster.orchestration.cutoff_asset import cutoff_asset
from recsys_dagster.project import Project
from recsys_dagster.store import Connection, SourceTable, Store, Table
from recsys_dagster.store.checks import unique_keys


@cutoff_asset(
    group="content",
    checks=[unique_keys("item_cards", "item_id")],
    when=lambda project: project.has_text,
    also_reads=template_version,
)
def item_cards(
    db: Connection, project: Project, cutoff: date, catalog: SourceTable, item_enrichment: Table | None
) -> Table:
    """One text per item: its fields under their names, as known at the cutoff, with content first."""
    return write_cards(db, project, cutoff)


@cutoff_asset(
    group="content",
    checks=[UNIT_VECTORS, unique_keys("item_embeddings", "item_id")],
    when=lambda project: project.has_text,
    also_reads=lambda project: locate_model(project).version,
)
def item_embeddings(db: Connection, project: Project, store: Store, item_cards: Table) -> Table:
    """One unit vector per card. Only cards that no earlier run has met are sent through the model."""
    return write_embeddings(db, project, store)
