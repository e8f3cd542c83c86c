from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from recsys_dagster.dataset.pairs import starts_of
from recsys_dagster.delivery import page
from recsys_dagster.lists.similar_items import apply_rules_to_neighbours
from recsys_dagster.retrieval.neighbours import BASES, KEPT, Neighbours
from tests.live_service import NEWER, OLDER, add_dump, command, live_set, part_of, reconfigured
from tests.services import rows


def with_histories(dataset, histories):
    lengths = np.array([len(history) for history in histories])
    titles = np.concatenate(histories).astype(np.int32)
    users = replace(
        dataset.users, starts=starts_of(lengths), titles=titles, ages=np.zeros(len(titles), np.float32)
    )
    return replace(dataset, users=users)


def neighbours_of(dataset, code):
    anyone = np.zeros(len(dataset.titles))
    return Neighbours(dataset, anyone, anyone).of(np.array([code], np.int32)).to_pylist()


def test_co_viewing_leads_where_there_is_enough_and_cards_where_there_is_none(dataset):
    vectors = dataset.titles.spaces["text"]
    least_alike = int(np.argmin(vectors @ vectors[0]))
    planted = with_histories(dataset, [[0, least_alike]] * 100)
    first = neighbours_of(planted, 0)[0]
    assert (first["similar_code"], BASES[first["basis_code"]]) == (least_alike, "viewers")

    unviewed = next(code for code in range(1, len(vectors)) if code != least_alike)
    found = neighbours_of(planted, unviewed)
    assert {BASES[row["basis_code"]] for row in found} == {"cards"}
    nearest = np.argsort(-vectors @ vectors[unviewed])[: KEPT + 1]
    assert {row["similar_code"] for row in found} == set(nearest) - {unviewed}


def test_without_cards_popular_titles_fill_up(plain):
    [(short, repeated, titles)] = rows(
        plain,
        """select count_if(ranks != range(1, 21)), count_if(others < 20), count(*) from (
               select list(rank order by rank) as ranks, count(distinct nullif(similar_item_id, item_id)) as others
               from similar_items group by item_id)""",
    )
    assert (short, repeated, titles) == (0, 0, len(rows(plain, "from eligible_items")))
    assert rows(plain, "select distinct score from similar_items where basis = 'popularity'") == [(0,)]


def test_a_neighbour_is_eligible_and_never_for_an_older_audience(built):
    ages = dict(rows(built, "select item_id, min_age from eligible_items"))
    pairs = rows(built, "select item_id, similar_item_id from similar_items")
    assert len(set(ages.values())) > 1 and len(pairs) > 1000
    assert all(ages[other] <= ages[item] for item, other in pairs)


def commonest(workspace):
    return Counter(row["similar_series"] for row in part_of(workspace, "similar")).most_common(1)[0][0]


@pytest.mark.parametrize("how", ["blocked", "flagged"])
def test_a_banned_title_leaves_the_published_neighbours_and_a_rollback(live, how):
    banned, before = commonest(live), len(part_of(live, "similar"))
    if how == "blocked":
        live = reconfigured(live, publish={"blocked": [banned]})
        assert "among the neighbours" in command(live, "status").output
        assert banned not in command(live, "sql", "select distinct similar_series from similar_items").output
    else:
        add_dump(live, f"is_blacklist or series_id = '{banned}' as is_blacklist")
    for cutoff in (NEWER, OLDER):
        assert command(live, "publish", "--cutoff", cutoff).exit_code == 0
        similar = part_of(live, "similar")
        assert banned not in {row[side] for row in similar for side in ("series", "similar_series")}
        assert len(similar) > 0.9 * before


def test_a_fault_in_the_neighbours_filter_stops_the_publication(live, monkeypatch):
    def lax(db, project):
        db.execute("update item_terms set min_age = 0; update item_rules set min_age = 0")
        apply_rules_to_neighbours(db, project)

    add_dump(live, f"if(series_id = '{commonest(live)}', 18, age_rating) as age_rating")
    monkeypatch.setattr(page, "apply_rules_to_neighbours", lax)
    before, result = live_set(live), command(live, "publish")
    assert "break age among the neighbours" in result.output and live_set(live) == before
