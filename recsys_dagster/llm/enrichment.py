"""Generated descriptions, tags, themes and moods, for items that their card and their views say little of."""

from datetime import timedelta

from recsys_dagster.content.template import card_sql, content_columns
from recsys_dagster.llm.asking import ask
from recsys_dagster.packaged import query
from recsys_dagster.profiles.readers import define_views
from recsys_dagster.sources.as_of import define_as_of
from recsys_dagster.store import Build

THIN_CHARACTERS = 80
FEW_VIEWERS = 5


def write_enrichment(build: Build) -> None:
    db, project = build.db, build.project
    assert project.items is not None
    define_as_of(db, project, build.cutoff)
    define_views(build)
    needy = query("llm/items_to_enrich").format(card=card_sql(project))
    parameters = {
        "content_fields": [project.items.card.index(name) + 1 for name in content_columns(project)],
        "thin": THIN_CHARACTERS,
        "few": FEW_VIEWERS,
        "new_since": project.end_of(build.cutoff - timedelta(days=project.horizon_days)),
    }
    db.execute(f"create temp table needy as {needy}", parameters)
    db.execute(f"create temp table pairs as from needy where priority <= {project.llm.max_enriched}")
    ask(build, "enrichment")
    build.create("item_enrichment", "llm/item_enrichment")

    build.figures(enriched=build.value("select count(*) filter (generated) from item_enrichment"))
    if not project.llm.base_url:
        build.note(
            "The local model's text is rough and may be invented. Read item_enrichment, or name an endpoint."
        )
    if passed_over := build.value("select count(*) from needy anti join pairs using (item_id)"):
        build.note(f"{passed_over:,} more items could be enriched than [llm] max_enriched allows.")
