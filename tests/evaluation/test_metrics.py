import json
import math
import subprocess
import sys
from collections import Counter, defaultdict
from itertools import combinations
from statistics import mean

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from recsys_dagster.orchestration.launch import run_cutoff
from recsys_dagster.store.export import write_rows
from recsys_dagster.store.reading import open_cutoff
from tests.services import CUTOFF, rows


def figure(workspace, system, metric, slice_name="all", positives="all"):
    found = rows(workspace, "select system, metric, slice, positives, value, users from metrics")
    [match] = [row[4:] for row in found if row[:4] == (system, metric, slice_name, positives)]
    return match


def split(workspace):
    """Return each user's history and positives, worked out from the log's file alone."""
    project = workspace.project
    start, end = project.end_of(CUTOFF), project.end_of(project.window_end(CUTOFF))
    before, after = defaultdict(set), defaultdict(set)
    for view in pq.read_table(project.folder / "views.parquet").to_pylist():
        if view["viewed_at"] < end:
            (before if view["viewed_at"] < start else after)[view["user_id"]].add(view["item_id"])
    return dict(before), {
        user: new for user, items in after.items() if (new := items - before.get(user, set()))
    }


def grouped(workspace, sql):
    groups = defaultdict(list)
    for key, value in rows(workspace, sql):
        groups[key].append(value)
    return groups


def served(workspace):
    return grouped(workspace, "select user_id, item_id from recommendations order by rank")


def ndcg(lists, wanted, k=10):
    """Return the mean and the number of users with a positive."""
    scores = [
        sum(1 / math.log2(place + 2) for place, item in enumerate(lists[user][:k]) if item in items)
        / sum(1 / math.log2(place + 2) for place in range(min(k, len(items))))
        for user, items in wanted.items()
        if items
    ]
    assert sum(scores) > 0
    return pytest.approx((mean(scores), len(scores)))


@pytest.fixture(scope="module")
def wanted(marked):
    history, positives = split(marked)
    return {user: items for user, items in positives.items() if user in history}


def test_each_system_scores_as_its_lists_do(marked, wanted):
    orders = {
        "served": "select user_id, item_id from recommendations order by rank",
        "ranker": "select user_id, item_id from reserve order by ranker_rank",
        "cosine": "select user_id, item_id from candidates order by text_score desc, series",
        "popularity_h": """select user_id, item_id from candidates join titles using (series)
                           order by popularity_h desc, series""",
    }
    for system, sql in orders.items():
        assert figure(marked, system, "ndcg@10") == ndcg(grouped(marked, sql), wanted), system


def test_the_second_denominator_counts_only_retrieved_positives(marked, wanted):
    candidates = grouped(marked, "select user_id, item_id from candidates")
    found = {user: items & set(candidates[user]) for user, items in wanted.items()}
    assert figure(marked, "served", "ndcg@10", positives="candidates") == ndcg(served(marked), found)
    recall = mean(len(found[user]) / len(items) for user, items in wanted.items())
    assert figure(marked, "candidates", "candidate_recall")[0] == pytest.approx(recall)


def test_a_route_has_its_own_recall_and_unique_share(marked, wanted):
    ranks = [name for name, *_ in rows(marked, "describe candidates") if name.endswith("_rank")]
    found = rows(marked, f"select user_id, item_id, text_rank, {', '.join(ranks)} from candidates")
    hits = [row for row in found if row[1] in wanted.get(row[0], ())]
    by_text = Counter(row[0] for row in hits if row[2])
    recall = mean(by_text[user] / len(items) for user, items in wanted.items())
    alone = mean(bool(row[2]) and sum(map(bool, row[3:])) == 1 for row in hits)
    assert figure(marked, "route_text", "candidate_recall")[0] == pytest.approx(recall)
    assert figure(marked, "route_text", "unique_share", positives="candidates")[0] == pytest.approx(alone)


def test_slices_take_some_users_or_some_titles(marked, wanted):
    history, lists = split(marked)[0], served(marked)
    light = {user: items for user, items in wanted.items() if 3 <= len(history[user]) <= 9}
    assert figure(marked, "served", "ndcg@10", "history:3 to 9") == ndcg(lists, light)
    genres = grouped(marked, "select unnest(genres), series from titles")
    genre = max(genres, key=lambda name: len(genres[name]))
    within = {user: items & set(genres[genre]) for user, items in wanted.items()}
    assert figure(marked, "served", "ndcg@10", f"genre:{genre}") == ndcg(lists, within)


def test_newcomers_are_scored_apart_on_the_default_list(plain):
    default = [item for (item,) in rows(plain, "select item_id from default_list order by rank")][:5]
    before, file = figure(plain, "served", "ndcg@10"), plain.project.folder / "views.parquet"
    log = pq.read_table(file)
    view = {"user_id": "newcomer", "item_id": default[1], "viewed_at": plain.project.end_of(CUTOFF)}
    pq.write_table(pa.concat_tables([log, pa.Table.from_pylist([view], log.schema)]), file)
    run_cutoff(plain, CUTOFF, up_to=["metrics"])

    history, positives = split(plain)
    newcomers = {user: items for user, items in positives.items() if user not in history}
    assert figure(plain, "served", "ndcg@10", "history:none") == ndcg(
        dict.fromkeys(newcomers, default), newcomers
    )
    assert figure(plain, "served", "ndcg@10") == before


def test_short_lists_are_scored_at_10_too_and_no_baseline_gets_more_places(plain):
    history, positives = split(plain)
    wanted = {user: items for user, items in positives.items() if user in history}
    for k in (5, 10):
        assert figure(plain, "served", f"ndcg@{k}") == ndcg(served(plain), wanted, k)
    assert figure(plain, "popularity", "recall@10") == figure(plain, "popularity", "recall@5")
    assert not rows(plain, "from metrics where system = 'cosine'")


def test_agrees_with_the_independent_scorer(marked, shared_data, tmp_path):
    db, _ = open_cutoff(marked.project, marked.store, CUTOFF, ["recommendations"])
    write_rows(db, "from recommendations", tmp_path / "lists.parquet")
    scorer = [sys.executable, shared_data.parent / "tools" / "score.py", marked.project.file, str(CUTOFF)]
    theirs = json.loads(subprocess.check_output([*scorer, tmp_path / "lists.parquet"]))
    [scores] = theirs["lists"].values()
    for metric in ("ndcg@10", "precision@10", "recall@10"):
        value, users = figure(marked, "served", metric)
        assert (round(value, 4), users) == (scores[metric], theirs["users_scored"])


def test_the_funnel_sums_to_all_positives(marked, wanted):
    funnel, lists = dict(rows(marked, "from funnel")), served(marked)
    unranked = grouped(marked, "select user_id, item_id from reserve where ranker_rank <= 10 and rank > 10")
    assert sum(funnel.values()) == sum(map(len, wanted.values()))
    assert funnel["listed"] == sum(len(items & set(lists[user])) for user, items in wanted.items())
    removed = sum(len(items & set(unranked[user])) for user, items in wanted.items())
    assert funnel["removed by the re-ranker"] == removed > 0


def test_without_a_catalogue_a_title_first_viewed_later_is_outside_it(plain):
    history, positives = split(plain)
    known = set().union(*history.values())
    outside = sum(len(items - known) for user, items in positives.items() if user in history)
    assert dict(rows(plain, "from funnel"))["outside the catalogue"] == outside > 0


def test_a_series_seen_under_any_offer_is_no_positive_and_barred_ones_are_ineligible(built):
    assert rows(built, "select count(*) from outcomes semi join user_histories using (user_id, series)") == [
        (0,)
    ]
    [(barred,)] = rows(
        built,
        """select count(*) from outcomes
           semi join ineligible_items using (series) anti join eligible_items using (series) where has_history""",
    )
    funnel = dict(rows(built, "from funnel"))
    assert funnel["ineligible"] >= barred > 0
    assert rows(built, "select count(*) from outcomes where has_history") == [(sum(funnel.values()),)]


def test_list_health_is_that_of_the_lists(marked):
    lists = list(served(marked).values())
    genres = {series: set(names) for series, names in rows(marked, "select series, genres from titles")}
    viewers = dict(rows(marked, "select series, viewers from titles"))
    listings = Counter(item for items in lists for item in items)

    def distance(one, other):
        return 1 - len(genres[one] & genres[other]) / math.sqrt(len(genres[one]) * len(genres[other]))

    def mix(titles):
        return sum(
            (Counter(dict.fromkeys(genres[one], 1 / len(genres[one]) / len(titles))) for one in titles),
            Counter(),
        )

    histories = rows(marked, "select user_id, list(distinct series) from user_histories group by user_id")
    by_user = served(marked)
    expected = {
        "top_title_share": max(listings.values()) / len(lists),
        "genre_fit": mean((mix(viewed) & mix(by_user[user])).total() for user, viewed in histories),
        "coverage": len(listings) / len(rows(marked, "from eligible_items")),
        "concentration": sum(count for _, count in listings.most_common(10)) / listings.total(),
        "novelty": mean(math.log2((len(lists) + 1) / (viewers[item] + 1)) for item in listings.elements()),
        "diversity": mean(mean(distance(*pair) for pair in combinations(items, 2)) for items in lists),
        "same_list_share": max(Counter(map(frozenset, lists)).values()) / len(lists),
    }
    assert {name: figure(marked, "served", f"{name}@10")[0] for name in expected} == pytest.approx(expected)


def test_the_genre_cap_shows_its_gain_in_diversity_and_its_cost(marked):
    assert figure(marked, "served", "diversity@10") > figure(marked, "ranker", "diversity@10")
    [(cost, low, high)] = rows(
        marked,
        "select value, low, high from metric_differences where baseline = 'ranker' and metric = 'ndcg@10'",
    )
    assert cost == pytest.approx(
        figure(marked, "served", "ndcg@10")[0] - figure(marked, "ranker", "ndcg@10")[0]
    )
    assert low < cost < high
