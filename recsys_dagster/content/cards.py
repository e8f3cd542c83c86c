"""Write each item's card."""

from datetime import date

import pyarrow as pa

from recsys_dagster.content.encoder import normalise
from recsys_dagster.content.template import card_sql, template_version
from recsys_dagster.packaged import query
from recsys_dagster.project import Project
from recsys_dagster.sources.as_of import define_as_of, premieres_until
from recsys_dagster.store import (
    Connection,
    Table,
    append,
    create,
    fetch_value,
)

NO_ENRICHMENT = """
    create temp table item_enrichment (row_hash text, description text, tags text, themes text, mood text)
"""


def write_cards(db: Connection, project: Project, cutoff: date) -> Table:
    """Write `item_cards`, and `card_versions` with the older cards that training replays."""
    define_as_of(db, project, cutoff)
    if not project.llm.enrich:
        db.execute(NO_ENRICHMENT)
    versions = db.sql(
        f"select row_hash, {card_sql(project, generated=True)} as card "
        f"from ({query('content/card_sources')}) order by row_hash",
        params={"instant": premieres_until(project, cutoff)},
    ).to_arrow_table()
    cards = pa.array(map(normalise, versions["card"].to_pylist()), pa.string())  # DuckDB has no NFKC
    append(db, "card_versions", pa.table({"row_hash": versions["row_hash"], "card": cards}))
    create(db, "item_cards", "content/item_cards", instant=project.end_of(cutoff))

    return Table(
        figures={"mean_characters": fetch_value(db, "select round(avg(length(card))) from item_cards")},
        lineage={"the card template": template_version(project)},
    )
