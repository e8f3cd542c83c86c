import re

import pytest
from click.testing import CliRunner

from recsys_dagster.cli.main import recsys
from recsys_dagster.delivery.browsing import browsing
from recsys_dagster.lists.explain import explain_user
from recsys_dagster.onboarding.simulation.news import NEWS_CUTOFF
from tests import services
from tests.engine import ranker_of
from tests.llm.conftest import endpoint, news, retrieved_news

__all__ = ["endpoint", "news", "retrieved_news"]

# Unseen pairs, with what is known of the user and the item.
PAIRS = """
    select user_id, item_id from listed_users, ({items})
    where user_id is not null and (user_id, series) not in (select (user_id, series) from user_histories)
      and {condition} order by all limit 1"""
PLAYABLE = "age >= min_age and list_contains(offers, offer)"
IS_CANDIDATE = "(user_id, series) in (select (user_id, series) from candidates)"


def show(workspace, *words, status=0):
    words = ["show", "--project", str(workspace.project.file), *words]
    result = CliRunner().invoke(recsys, words, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def why_not(workspace, sql):
    user, item, *rest = services.rows(workspace, sql)[0]
    return show(workspace, "--user", user, "--item", item), *rest


@pytest.fixture(scope="module")
def viewer(built):
    return services.rows(
        built, "select min(user_id) from listed_users where history_length between 3 and 15"
    )[0][0]


def test_a_user_page_has_the_history_the_list_and_the_evidence(built, viewer):
    history, listed, evidence = re.split(r"\nList, |\nEvidence", show(built, "--user", viewer))
    for (item,) in services.rows(built, f"select item_id from user_histories where user_id = '{viewer}'"):
        assert item in history
    rows = services.rows(
        built, f"select rank, item_id, reason from recommendations where user_id = '{viewer}'"
    )
    for rank, item, reason in rows:
        assert re.search(rf"(?m)^{rank} +{re.escape(item)} .*{re.escape(reason)}$", listed)
    assert len(re.findall(r"(?m)^\d+ +\w+ #\d+.* [-+]\d\.\d\d \S+ \(", evidence)) == len(rows) == 10


def test_an_item_page_has_the_card_and_the_nearest_title_in_each_space(built):
    item, card, nearest = services.rows(
        built,
        """with vectors as (from item_cards join item_embeddings using (item_id))
           select one.item_id, one.card, other.series from vectors as one, vectors as other
           where one.item_id = (select min(item_id) from eligible_items) and one.series != other.series
           order by array_inner_product(one.vector, other.vector) desc limit 1""",
    )[0]
    page = show(built, "--item", item)
    assert all(line in page for line in card.splitlines())
    assert nearest in page.partition("Neighbours by card text")[2].splitlines()[3]
    assert all(f"eighbours by {column}" in page for column in built.project.items.vectors)


@pytest.mark.parametrize(
    ("items", "condition", "answer"),
    [
        ("from ineligible_items", "rule = 'expired'", "Ineligible: .* expired at 2025-"),
        ("from ineligible_items", "rule = 'is_blacklist'", "Ineligible: .* excluded by its is_blacklist"),
        (
            "from eligible_items",
            "age < min_age and list_contains(offers, offer)",
            "Ineligible: .* minimum age",
        ),
        (
            "from eligible_items",
            "offer = 'TVOD' and offers = ['SVOD']",
            "Ineligible: .* offer TVOD.* are SVOD",
        ),
        ("from eligible_items", f"{PLAYABLE} and not {IS_CANDIDATE}", "Not retrieved"),
    ],
)
def test_why_not_names_the_rule_or_the_stage(built, items, condition, answer):
    [page] = why_not(built, PAIRS.format(items=items, condition=condition))
    assert re.search(answer, page), page


def test_a_series_seen_under_one_offer_is_seen_under_the_other(built):
    page, seen = why_not(
        built,
        """select user_id, other.item_id, seen.item_id from user_histories as seen
           join eligible_items as other on seen.series = other.series and seen.item_id != other.item_id
           qualify count(*) over (partition by user_id, seen.series) = 1 order by all""",
    )
    assert re.search(f"Seen: .* as {re.escape(seen)}", page)


@pytest.mark.parametrize(("rank", "answer"), [(2, "Listed at rank 2: "), (14, "Ranked 14 of ")])
def test_a_ranked_item_has_its_place(built, rank, answer):
    [page] = why_not(built, f"select user_id, item_id from reserve where rank = {rank} order by all")
    assert answer in page
    assert "Found by: " in page


def test_a_candidate_below_the_stored_ranks_is_scored_again(built):
    [page] = why_not(
        built, "select user_id, item_id from candidates anti join reserve using (user_id, series)"
    )
    place, count = map(int, re.search(r"Ranked (\d+) of (\d+)", page).groups())
    assert 20 < place <= count


def test_after_a_change_it_says_so_and_invents_no_contribution(built_copy, viewer):
    assert "has changed" not in show(built_copy, "--user", viewer)
    services.configure(built_copy.project.file, horizon_days=3)
    page = show(built_copy, "--user", viewer)
    assert "has changed" in page
    assert "features" not in page


def test_after_an_upgrade_it_invents_no_contribution(built, viewer, monkeypatch):
    monkeypatch.setattr("recsys_dagster.store.recipe.code_versions", lambda: {"code in ranking": "upgraded"})
    page = show(built, "--user", viewer)
    assert "has changed" in page
    assert "features" not in page


def test_what_is_unknown_is_named(built):
    [(title, item)] = services.rows(
        built, "select title, item_id from item_cards order by length(title) desc limit 1"
    )
    assert 'no user "o\'brien"' in show(built, "--user", "o'brien", status=1)
    assert item.partition("|")[0] in show(built, "--item", title.upper())
    assert "Titles with that text" in show(built, "--item", "The ", status=1)
    assert "--user, --item or both" in show(built, status=2)


def test_an_item_page_has_its_published_neighbours(plain):
    similar = services.rows(
        plain, "select item_id, similar_item_id from similar_items order by item_id, rank limit 20"
    )
    lines = show(plain, "--item", similar[0][0]).partition("More like this")[2].splitlines()[3:23]
    assert [line.split()[1] for line in lines] == [other for _, other in similar]


def test_a_reader_has_a_profile_and_effects_that_add_up_to_the_score(news):
    workspace = services.build(news, NEWS_CUTOFF, up_to=["recommendations"])
    with browsing(workspace.project, workspace.store, None) as tables:
        [(user, code, item)] = tables.db.execute(
            "select user_id, user_code, item_id from reserve join listed_users using (user_id) where rank = 1 limit 1"
        ).fetchall()
        explanation = explain_user(
            tables.db, workspace.project, NEWS_CUTOFF, ranker_of(workspace, NEWS_CUTOFF), code
        )
    scores = explanation.candidates["score"]
    assert explanation.contributions.sum(axis=1).tolist() == pytest.approx(
        (scores - scores.mean()).tolist(), abs=1e-4
    )
    assert re.search(r"(?s)Profile\n  job: .*text #\d+ .* cosine \(0\.\d+\)", show(workspace, "--user", user))
    assert "Listed at rank 1" in show(workspace, "--user", user, "--item", item)


def test_an_id_in_another_spelling_is_suggested(built, viewer):
    assert f"Did you mean {viewer!r}?" in show(built, "--user", f"0{viewer.swapcase()}", status=1)
