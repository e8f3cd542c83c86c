from datetime import date

import numpy as np
import pytest

from recsys_dagster.content import embeddings
from recsys_dagster.content.encoder import embed
from recsys_dagster.content.vectors import as_column, load_card_vectors
from recsys_dagster.errors import UserError
from recsys_dagster.store.reading import open_cutoff
from tests import services
from tests.content import catalogues

ITEMS = [
    {"id": "007", "title": "ＳＰＩＥＳ", "plot": "first", "dump": "2025-03-01"},
    {"id": "7", "title": "Withdrawn", "dump": "2025-03-01"},
    {"id": "007", "title": "ＳＰＩＥＳ", "plot": "second", "dump": "2025-03-20"},
    {"id": "long", "title": "Long", "plot": "clue " * 300, "cast": "Actor 1", "dump": "2025-03-20"},
    {"id": "soon", "title": "Soon", "from": "2025-03-30", "dump": "2025-03-20"},
    {"id": "007", "title": "ＳＰＩＥＳ", "plot": "future", "dump": "2025-03-29"},
    {"id": "later", "title": "Later", "dump": "2025-03-29"},
]


@pytest.fixture(scope="module")
def dumps(tmp_path_factory, tiny_model):
    return catalogues.build(
        tmp_path_factory.mktemp("dumps"), tiny_model, ITEMS, snapshot="dump", available_from="from"
    )


def test_cards_are_normalised_and_as_known_at_the_cutoff(dumps):
    cards = dict(services.rows(dumps, "select item_id, card from item_cards"))
    assert cards.keys() == {"007", "7", "long"}
    assert cards["007"] == "title: SPIES\nplot: second"


def test_earlier_versions_keep_a_vector_and_later_ones_have_none(dumps):
    db, _ = open_cutoff(dumps.project, dumps.store, services.CUTOFF)
    hashes, matrix = load_card_vectors(db)
    cards = dict(db.execute("select row_hash, card from card_versions").fetchall())
    plots = sorted(card.split()[-1] for card in cards.values() if "SPIES" in card)
    assert plots == ["first", "second"]
    assert (matrix == embed(dumps.project, dumps.store, [cards[key] for key in hashes.to_pylist()])).all()


def test_each_item_has_the_vector_of_its_own_card(dumps):
    rows = services.rows(dumps, "select card, vector from item_cards join item_embeddings using (item_id)")
    cards, vectors = zip(*rows, strict=True)
    assert (np.array(vectors, np.float32) == embed(dumps.project, dumps.store, cards)).all()


def test_cut_cards_are_counted(dumps):
    about = open_cutoff(dumps.project, dumps.store, services.CUTOFF)[1]["item_embeddings"]
    assert about.figures["cards_cut"] == 1
    assert about.notes == ["1 of 3 cards were cut: the model reads the first 256 tokens of each."]


def test_editing_the_template_rebuilds_cards_and_vectors(tmp_path, tiny_model):
    file = catalogues.write(tmp_path, tiny_model, ITEMS[:1])
    services.configure(file, embedding={"template": "card.txt"})
    results = []
    for template in ("name: {title}", "story: {plot}"):
        (tmp_path / "card.txt").write_text(template)
        workspace = services.build(file, up_to=["item_embeddings"])
        results += services.rows(workspace, "select card, vector from item_cards, item_embeddings")
    assert [card for card, _ in results] == ["name: SPIES", "story: first"]
    assert results[0][1] != results[1][1]


def test_a_cutoff_with_nothing_available_has_empty_tables(tmp_path, tiny_model):
    file = catalogues.write(tmp_path, tiny_model, ITEMS[4:5], available_from="from")
    workspace = services.build(file, date(2025, 3, 2), up_to=["item_embeddings"])
    assert services.rows(workspace, "from item_embeddings", date(2025, 3, 2)) == []


@pytest.mark.parametrize("value", [1, np.nan])
def test_vectors_that_are_not_of_unit_length_are_not_published(tmp_path, tiny_model, monkeypatch, value):
    real = embeddings.embed_with_counts

    def faulty(*arguments):
        rows = real(*arguments).drop_columns("vector")
        return rows.append_column("vector", as_column(np.full((len(rows), 4), value, np.float32)))

    monkeypatch.setattr(embeddings, "embed_with_counts", faulty)
    with pytest.raises(UserError, match="unit_vectors"):
        catalogues.build(tmp_path, tiny_model, ITEMS[:1])
    assert not list(tmp_path.glob(".recsys/derived/item_embeddings/*.duckdb"))


def test_editing_the_template_drops_the_training_rows_of_the_old_vectors(tmp_path, tiny_model):
    file = services.configure(services.event_log(tmp_path, tiny_model), embedding={"template": "card.txt"})
    cutoff = services.TINY.date_of(10)

    def cosines(template, home):
        (tmp_path / "card.txt").write_text(template)
        workspace = services.build(file, cutoff, tmp_path / home, up_to=["training_set"])
        return services.rows(workspace, "select text_score::text from training_set", cutoff)

    assert cosines("{title}", "used") != cosines("{description}", "used") == cosines("{description}", "empty")
