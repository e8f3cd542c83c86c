"""A project with grades and repeats, from its files to what people read."""

from collections import Counter, defaultdict
from datetime import timedelta
from math import log2

import numpy as np
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

from recsys_dagster.cli.main import recsys
from recsys_dagster.dataset.pairs import Pairs
from recsys_dagster.delivery.browsing import browsing
from recsys_dagster.lists.dislikes import pushed_down
from recsys_dagster.ranking.features import FeatureTable, features_of
from recsys_dagster.ranking.labels import window_after
from recsys_dagster.retrieval.merge import retrieve
from recsys_dagster.retrieval.routes import routes_of
from tests import engine
from tests.services import CUTOFF, TINY

HORIZON = timedelta(TINY.horizon_days)


def grade(row):
    grades = [
        (row["watched_share"] >= 0.25) + (row["watched_share"] >= 0.9),
        {"like": 3, "dislike": -1}.get(row["action"], 0),
    ]
    grades += [[-1, -1, 1, 2, 3][row["rating"] - 1]] if row["rating"] else []
    return -1 if -1 in grades else max(grades)


def standings(habits, first, last):
    """Return from the log's file each pair's grade and the date of its last view, leaving out skips."""
    said = defaultdict(list)
    for row in pq.read_table(habits.project.folder / "views.parquet").to_pylist():
        if grade(row) and first <= row["viewed_at"].date() <= last:
            said[row["user_id"], row["item_id"]].append((row["viewed_at"], grade(row) < 0, grade(row)))
    return {
        pair: (-1 if max(rows)[1] else max(one for *_, one in rows), max(rows)[0].date())
        for pair, rows in said.items()
    }


def positives(habits, cutoff):
    past, window = (
        standings(habits, TINY.start, cutoff),
        standings(habits, cutoff + timedelta(1), cutoff + HORIZON),
    )
    return {pair: one for pair, (one, _) in window.items() if one > 0 and past.get(pair, (0,))[0] >= 0}


@pytest.fixture(scope="module")
def routes(habits, habits_dataset):
    routes = routes_of(habits.project)
    for route in routes:
        route.fit(habits_dataset, len(habits_dataset.users))
    return routes


@pytest.mark.parametrize("table", ["recommendations", "serving_log"])
def test_lists_hold_no_dislike_and_few_rested_repeats(habits, table):
    past = standings(habits, TINY.start, CUTOFF)
    listed = rows(habits, f"select user_id, item_id, reason from {table} where user_id is not null")
    again = {(user, item): reason for user, item, reason in listed if (user, item) in past}
    assert all(past[pair][0] > 0 and (CUTOFF - past[pair][1]).days >= 2 for pair in again)
    assert max(Counter(user for user, _ in again).values()) == 3
    assert set(Counter(user for user, *_ in listed).values()) == {10}
    assert {row[:2] for row in listed if row[2] == "You viewed this before"} == set(again)


def rows(habits, sql):
    with browsing(habits.project, habits.store, CUTOFF) as tables:
        return tables.db.execute(sql).fetchall()


def test_a_reason_names_only_a_liked_title(habits):
    past = standings(habits, TINY.start, CUTOFF)
    named = rows(
        habits, "select user_id, reason_item_id from recommendations where reason_item_id is not null"
    )
    assert named and all(past[pair][0] > 0 for pair in named)


def test_ndcg_is_graded_and_counts_repeats(habits):
    gains, ndcg = defaultdict(dict), []
    for (user, item), one in positives(habits, CUTOFF).items():
        gains[user][item] = 2**one - 1
    lists = dict(
        rows(habits, "select user_id, list(item_id order by rank) from recommendations group by user_id")
    )
    for (user,) in rows(habits, "select distinct user_id from views"):
        if ideal := sorted(gains[user].values(), reverse=True)[:10]:
            got = [gains[user].get(item, 0) for item in lists[user]]
            first, best = (
                sum(gain / log2(place) for place, gain in enumerate(one, 2)) for one in (got, ideal)
            )
            ndcg.append(first / best)
    figures = (
        "select system, value from metrics where metric = 'ndcg@10' and positives = 'all' and slice = 'all'"
    )
    figures = dict(rows(habits, figures))
    assert figures["served"] == pytest.approx(np.mean(ndcg))
    assert figures["own_favourites"] > figures["popularity"]
    page = (habits.store.reports / str(CUTOFF) / "index.html").read_text()
    assert "Repeats only" in page and "New titles only" in page


def test_labels_are_the_grades_of_the_window(habits):
    with engine.timeline_of(habits) as timeline:
        dataset = timeline.dataset(CUTOFF - HORIZON)
        window = window_after(timeline, dataset, 10_000)
    users, titles, labels = dataset.users.ids[window.user_codes], dataset.titles.ids, window.grades.tocoo()
    found = dict(zip(zip(users[labels.row], titles[labels.col], strict=True), labels.data, strict=True))
    wanted = positives(habits, CUTOFF - HORIZON)
    assert found == {
        (user, item): one for (user, item), one in wanted.items() if user in users and item in titles
    }
    assert set(rows(habits, "select distinct label from training_set")) == {(0,), (1,), (2,), (3,)}


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_only_favourites_proposes_repeats_and_every_feature_computes(habits, habits_dataset, routes):
    batch = engine.everyone(habits_dataset)
    candidates, features = retrieve(routes, batch), features_of(habits.project)
    assert batch.may_get(candidates.pairs).all()
    is_repeat = batch.view_of(candidates.pairs) >= 0
    for name, ranks in candidates.ranks.items():
        assert set(is_repeat[ranks > 0]) == {name == "favourites"}, name
    for feature, row in zip(features, FeatureTable(features, batch.titles)(batch, candidates), strict=True):
        assert np.isfinite(row).any() and not np.isinf(row).any(), feature.name


@pytest.mark.parametrize("are_logs", [True, False])
def test_a_dislike_pushes_down_its_neighbours_and_nothing_else(habits_dataset, routes, are_logs):
    batch, count = engine.everyone(habits_dataset), len(habits_dataset.titles)
    pairs = Pairs.of_padded(np.tile(np.arange(count, dtype=np.int32), (len(batch), 1)))
    is_lower = pushed_down(np.ones(len(pairs)), are_logs, routes, batch, pairs) < 1
    disliked, links = batch.other("disliked"), next(one for one in routes if one.name == "covisitation")
    is_neighbour = (links.evidence(disliked, pairs).viewed >= 0) & (batch.view_of(pairs) < 0)
    assert is_neighbour.any() and is_lower[is_neighbour].all()
    assert not is_lower[pairs.spread(disliked.users.lengths == 0) | (batch.view_of(pairs) >= 0)].any()


def test_show_gives_grades_and_what_bars_a_title(habits):
    def show(*options):
        return CliRunner().invoke(recsys, ["--project", str(habits.project.file), "show", *options]).output

    past = standings(habits, TINY.start, CUTOFF)
    user, item = next(pair for pair, (one, _) in past.items() if one < 0)
    assert "-1 disliked" in show("--user", user, "--history", "500")
    assert "Disliked, so it is never listed" in show("--user", user, "--item", item)
    user, item = next(pair for pair, (one, day) in past.items() if one > 0 and day == CUTOFF)
    assert "Resting: viewed on" in show("--user", user, "--item", item)
