"""Generated descriptions, tags, themes and moods, for items that their card and their views say little of."""

from datetime import date, timedelta

from recsys_dagster.content.template import card_sql, content_columns
from recsys_dagster.llm.asking import ask
from recsys_dagster.packaged import query
from recsys_dagster.project import Project
from recsys_dagster.sources.as_of import define_as_of
from recsys_dagster.store import (
    Connection,
    Store,
    Table,
    create,
    fetch_value,
)

THIN_CHARACTERS = 80
FEW_VIEWERS = 5


def write_enrichment(db: Connection, project: Project, store: Store, cutoff: date) -> Table:
    assert project.items is not None
    define_as_of(db, project, cutoff)
    needy = query("llm/items_to_enrich").format(card=card_sql(project))
    parameters = {
        "content_fields": [project.items.card.index(name) + 1 for name in content_columns(project)],
        "thin": THIN_CHARACTERS,
        "few": FEW_VIEWERS,
        "new_since": project.end_of(cutoff - timedelta(days=project.horizon_days)),
    }
    db.execute(f"create temp table needy as {needy}", parameters)
    db.execute(f"create temp table pairs as from needy where priority <= {project.llm.max_enriched}")
    table = ask(db, project, store, cutoff, "enrichment")
    create(db, "item_enrichment", "llm/item_enrichment")

    table.figures["enriched"] = fetch_value(db, "select count(*) filter (generated) from item_enrichment")
    if not project.llm.base_url:
        table.notes.append(
            "The local model's text is rough and may be invented. Read item_enrichment, or name an endpoint."
        )
    if passed_over := fetch_value(db, "select count(*) from needy anti join pairs using (item_id)"):
        table.notes.append(f"{passed_over:,} more items could be enriched than [llm] max_enriched allows.")
    return table
