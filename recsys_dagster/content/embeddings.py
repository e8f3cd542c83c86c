"""Embed each item's card."""

from recsys_dagster.content.encoder import MULTILINGUAL_MODEL, embed_with_counts
from recsys_dagster.content.model import locate_model
from recsys_dagster.store import Build
from recsys_dagster.store.checks import no_rows

UNIT_VECTORS = no_rows(
    "unit_vectors",
    "Every vector has length 1, so that a dot product is a cosine.",
    "from card_vectors where not coalesce(abs(array_inner_product(vector, vector) - 1) < 1e-4, false)",
)


def write_embeddings(build: Build) -> None:
    """Write `card_vectors`, one for each version of a card, and `item_embeddings` as a view of it."""
    db = build.db
    versions = db.sql("select row_hash, card from card_versions order by row_hash").to_arrow_table()
    embedded = embed_with_counts(build.project, build.store, versions["card"].to_pylist())
    db.register("embedded", embedded.append_column("row_hash", versions["row_hash"]))
    db.execute("""
        create table card_vectors as select row_hash, vector from embedded;
        create table embedded_items as
            select item_id, row_hash, tokens, cut, unreadable
            from item_cards inner join embedded using (row_hash) order by item_id;
        create view item_embeddings as
            select item_id, vector from embedded_items inner join card_vectors using (row_hash)""")
    build.about.facts["model"] = locate_model(build.project).version
    _count_losses(build)


def _count_losses(build: Build) -> None:
    [(cards, cut, unreadable, longest)] = build.db.execute("""
        select count(*), count(*) filter (cut), count(*) filter (unreadable), max(tokens)
        from embedded_items""").fetchall()
    build.figures(cards_cut=cut, cards_unreadable=unreadable)
    if cut:
        build.note(
            f"{cut:,} of {cards:,} cards were cut: the model reads the first {longest} tokens of each."
        )
    if unreadable:
        build.note(
            f"{unreadable:,} of {cards:,} cards lose words that the model does not know. "
            f"If they are in another language, try {MULTILINGUAL_MODEL} as [embedding] model."
        )
