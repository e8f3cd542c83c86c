"""Embed each item's card."""

from recsys_dagster.content.encoder import MULTILINGUAL_MODEL, embed_with_counts
from recsys_dagster.content.locating import locate_model
from recsys_dagster.digests import digest
from recsys_dagster.packaged import query
from recsys_dagster.project import Project
from recsys_dagster.store import Check, Connection, Store, Table

UNIT_VECTORS = Check(
    "unit_vectors",
    "Every vector has length 1, so that a dot product is a cosine.",
    offending_rows="from card_vectors where not coalesce(abs(array_inner_product(vector, vector) - 1) < 1e-4, false)",
)


def write_embeddings(db: Connection, project: Project, store: Store) -> Table:
    """Write `card_vectors`, one for each version of a card, and `item_embeddings` as a view of it."""
    versions = db.sql("select row_hash, card from card_versions order by row_hash").to_arrow_table()
    embedded = embed_with_counts(project, store, versions["card"].to_pylist())
    db.register("embedded", embedded.append_column("row_hash", versions["row_hash"]))
    db.execute(query("content/item_embeddings"))
    counts = "select count(*), count(*) filter (cut), count(*) filter (unreadable), max(tokens) from embedded_items"
    [(cards, cut, unreadable, longest)] = db.execute(counts).fetchall()
    table = Table(
        figures={"cards_cut": cut, "cards_unreadable": unreadable},
        lineage={"the embedding model": digest(locate_model(project).version)},
    )
    if cut:
        table.notes.append(
            f"{cut:,} of {cards:,} cards were cut: the model reads the first {longest} tokens of each."
        )
    if unreadable:
        table.notes.append(
            f"{unreadable:,} of {cards:,} cards lose words that the model does not know. "
            f"If they are in another language, try {MULTILINGUAL_MODEL} as [embedding] model."
        )
    return table
