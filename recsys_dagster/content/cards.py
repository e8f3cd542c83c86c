"""Write each item's card."""

import pyarrow as pa

from recsys_dagster.content.encoder import normalise
from recsys_dagster.content.template import card_sql, card_template, template_version
from recsys_dagster.packaged import query
from recsys_dagster.sources.as_of import define_as_of, premieres_until
from recsys_dagster.store import Build

NO_ENRICHMENT = """
    create temp table item_enrichment (row_hash text, description text, tags text, themes text, mood text)
"""


def write_cards(build: Build) -> None:
    """Write `item_cards`, and `card_versions` with the older cards that training replays."""
    db, project = build.db, build.project
    instant = project.end_of(build.cutoff)
    define_as_of(db, project, build.cutoff)
    if "item_enrichment" not in build.inputs:
        db.execute(NO_ENRICHMENT)
    versions = db.sql(
        f"select row_hash, {card_sql(project, generated=True)} as card "
        f"from ({query('content/card_sources')}) order by row_hash",
        params={"instant": premieres_until(project, build.cutoff)},
    ).to_arrow_table()
    cards = pa.array(map(normalise, versions["card"].to_pylist()), pa.string())  # DuckDB has no NFKC
    build.append("card_versions", pa.table({"row_hash": versions["row_hash"], "card": cards}))
    build.create("item_cards", "content/item_cards", instant=instant)

    build.about.facts |= {"template": card_template(project), "template_version": template_version(project)}
    # Among the settings, so that rows cached across cutoffs are dropped when the template's file is edited.
    build.about.lineage["setting card template"] = template_version(project)
    build.figures(mean_characters=build.value("select round(avg(length(card))) from item_cards"))
