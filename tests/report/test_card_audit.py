import pytest

from recsys_dagster.onboarding.simulation.vocabulary import ENGLISH, JAPANESE
from recsys_dagster.report.card_audit import audit_cards
from recsys_dagster.report.card_neighbours import sample_neighbours
from recsys_dagster.store.reading import open_cutoff
from tests import services
from tests.content import catalogues

TROUPE = "|".join(f"Actor {number}" for number in range(900, 912))


def sound_items(words):
    """Four titles on each theme, which share a director."""
    return [
        {
            "id": f"{place}-{copy}",
            "title": f"{first} {copy}",
            "genre": words.genres[place // 3],
            "plot": words.description.format(
                theme=theme, place=words.places[copy], first=first, second=second
            ),
            "cast": f"{words.roles[1]}{place}",
        }
        for place, (theme, first, second, _) in enumerate(words.themes)
        for copy in range(4)
    ]


def planted_items(words):
    one, other = words.themes[0], words.themes[-1]
    stock = (
        "A presentation of the Northern Picture Company."
        if words is ENGLISH
        else "北国の映画の、静かな物語。"
    )
    return [
        {"id": "n1", "title": one[1], "genre": words.genres[0], "plot": one[2], "cast": TROUPE},
        {"id": "n2", "title": other[1], "genre": words.genres[7], "plot": other[2], "cast": TROUPE},
        {
            "id": "ad",
            "title": "Sold",
            "genre": words.genres[1],
            "plot": one[0],
            "slogan": words.advertisement,
        },
        {"id": "e", "title": "Bare", "genre": words.genres[2]},
        *(
            {"id": f"s{place}", "title": "Stock", "genre": words.genres[place], "slogan": stock}
            for place in range(5)
        ),
    ]


def opened(folder, model, items):
    workspace = catalogues.build(folder, model, items)
    return open_cutoff(workspace.project, workspace.store, services.CUTOFF)[0], workspace.project


@pytest.mark.parametrize("words", [ENGLISH, JAPANESE], ids=["en", "ja"])
def test_planted_faults_are_found_and_sound_cards_are_not(tmp_path, tiny_model, words):
    planted = planted_items(words)
    names, copy, empty = audit_cards(*opened(tmp_path, tiny_model, sound_items(words) + planted))
    [pair] = names.examples
    assert (pair["title"], pair["neighbour"]) == (planted[0]["title"], planted[1]["title"])
    assert "Actor 900" in pair["shared name"]
    assert copy.count == 6
    assert {example["title"] for example in copy.examples} <= {"Sold", "Stock"}
    assert empty.examples == [{"title": "Bare", "empty fields": "plot, slogan, cast"}]
    assert (empty.count, empty.out_of) == (1, 96 + len(planted))


def test_sample_neighbours_are_other_titles_nearest_first(tmp_path, tiny_model):
    db, _ = opened(tmp_path, tiny_model, sound_items(ENGLISH))
    lists = sample_neighbours(db, count=4, k=3)
    assert len(lists) == 4
    for entry in lists:
        nearest = db.execute(
            """select other.item_id from item_embeddings as one, item_embeddings as other
               where one.item_id = ? and other.item_id != one.item_id
               order by array_inner_product(one.vector, other.vector) desc limit 3""",
            [entry["item_id"]],
        ).fetchall()
        assert [(other["item_id"],) for other in entry["neighbours"]] == nearest


def test_one_title_with_only_a_name_has_no_neighbour_and_no_fault(tmp_path, tiny_model):
    file = catalogues.write(
        tmp_path, tiny_model, sound_items(ENGLISH)[:1], card=None, genre=None, people=None
    )
    workspace = services.build(file, up_to=["item_embeddings"])
    db, _ = open_cutoff(workspace.project, workspace.store, services.CUTOFF)
    assert [finding.count for finding in audit_cards(db, workspace.project)] == [0, 0, 0]
    assert [entry["neighbours"] for entry in sample_neighbours(db)] == [[]]
