"""Re-ranking and reasons."""

import shutil
from collections import Counter, defaultdict

import numpy as np
import pytest

from recsys_dagster.dataset.pairs import Pairs
from recsys_dagster.lists.reasons import TIMES_NAMED, find_reasons
from recsys_dagster.lists.rerank import SURE_OF_TASTE, cap_genres, lean
from recsys_dagster.retrieval.merge import retrieve
from recsys_dagster.retrieval.routes import routes_of
from tests import services
from tests.engine import everyone, per_user, ranker_of, timeline_of


@pytest.mark.parametrize("seed", range(6))
def test_the_genre_cap_moves_the_excess_down_in_order(seed):
    random = np.random.default_rng(seed)
    lengths, genres, cap = random.integers(0, 20, 6), random.integers(-1, 3, 30), seed % 3 + 1
    pairs = Pairs.of_lengths(lengths, random.integers(30, size=lengths.sum()))
    expected = []
    for titles in per_user(pairs):
        counts, within, excess = Counter(), [], []
        for title in titles:
            counts[genres[title]] += 1
            (excess if genres[title] >= 0 and counts[genres[title]] > cap else within).append(title)
        expected.append(within + excess)
    assert per_user(pairs.take(cap_genres(pairs, genres, cap))) == expected


def test_max_per_genre_caps_full_lists_and_the_metrics_keep_the_uncapped_ones(built, built_copy):
    capped = services.build(
        services.configure(built_copy.project.file, ranking={"max_per_genre": 2}), up_to=["metrics"]
    )
    most = """select count(*) as n from reserve join titles using (series)
              where rank <= 5 and len(genres) > 0 group by user_id, genres[1] order by n desc limit 1"""
    assert services.rows(capped, most) == [(2,)] != services.rows(built, most)
    count = "select count(*) from recommendations"
    assert services.rows(capped, count) == services.rows(built, count)

    def figure(workspace, system, metric):
        where = f"system = '{system}' and metric = '{metric}@10' and positives = 'all' and slice = 'all'"
        return services.rows(workspace, f"select value from metrics where {where}")[0][0]

    assert (
        figure(capped, "ranker", "ndcg")
        == figure(built, "ranker", "ndcg")
        != figure(capped, "served", "ndcg")
    )
    assert figure(capped, "served", "diversity") > figure(built, "served", "diversity")


def test_discovery_gives_only_the_last_place_to_a_less_popular_title(built_copy, tmp_path):
    file = services.configure(built_copy.project.file, ranking={"genre_lean": 0, "fatigue": 0})
    built = services.build(file, up_to=["recommendations"])
    copy = shutil.copytree(file.parent, tmp_path / "plain") / "project.toml"
    plain = services.build(services.configure(copy, ranking={"discovery": 0}), up_to=["recommendations"])
    assert not services.rows(plain, "from reserve where rank != ranker_rank")
    size, popularity = built.project.list_size, ranker_of(built).best_popularity
    assert not services.rows(built, f"from reserve where rank < {size} and rank != ranker_rank")
    last = f"""select user_id, series, "{popularity}" from reserve join titles using (series)
               where rank = {size} order by user_id"""
    both = zip(services.rows(built, last), services.rows(plain, last), strict=True)
    changed = [(found[2], displaced[2]) for found, displaced in both if found != displaced]
    assert changed and all(found < displaced for found, displaced in changed)


def test_the_longest_list_holds_all_that_a_user_may_play(tmp_path):
    file = services.configure(services.event_log(tmp_path, titles=700, days=21, users=120), list_size=500)
    cutoff = services.TINY.date_of(15)
    workspace = services.build(file, cutoff, up_to=["recommendations"])
    sizes = "select distinct count(distinct item_id), max(rank) from recommendations group by user_id"
    ((eligible, longest),) = services.rows(
        workspace,
        "select count(*), (select max(history_length) from listed_users) from eligible_items",
        cutoff,
    )
    found = services.rows(workspace, sizes, cutoff)
    assert (500, 500) in found
    assert all(items == ranks >= min(500, eligible - longest) for items, ranks in found)


def test_reasons_are_true(built):
    with timeline_of(built) as timeline:
        timeline.dataset(services.CUTOFF)
        rows = timeline.db.execute("select series, title, people, genres from title_rows").fetchall()
    titles = {
        series: {"name": name or series, "people": people, "genres": genres}
        for series, name, people, genres in rows
    }
    histories = defaultdict(list)
    for user, series in services.rows(built, "select distinct user_id, series from views"):
        histories[user].append(titles[series])
    sentences = {route.name: route.reason for route in routes_of(built.project)}

    listed = services.rows(built, "select user_id, series, route, reason from reserve")
    personal = [row for row in listed if "{viewed}" in sentences.get(row[2], "")]
    for user, series, route, reason in personal:
        true = {
            sentences[route].format(viewed=viewed["name"], shared=shared)
            for viewed in histories[user]
            for shared in (
                set(viewed.get(route, ())) & set(titles[series][route]) if route in titles[series] else [""]
            )
        }
        assert histories[user] and reason in true
    assert len({route for _, _, route, _ in personal}) > 1
    named = (
        "select count(*) as n from reserve where reason_series is not null group by user_id, reason_series"
    )
    assert max(services.rows(built, named)) == (TIMES_NAMED,)


def test_a_row_that_popularity_ranked_names_a_view_only_if_one_raised_it(built, dataset):
    routes, batch = routes_of(built.project), everyone(dataset)
    for route in routes:
        route.fit(dataset, len(batch))
    found = retrieve(routes, batch)
    popular = found.take((found.ranks["popularity"] > 0) & (found.ranks["popularity"] <= 5))

    def named(push):
        pushes = {"covisitation": np.full(len(popular.pairs), push)}
        return (find_reasons(list(routes), batch, popular, pushes)["viewed_title"] >= 0).mean()

    assert named(0.1) == 0 < named(1)


@pytest.mark.parametrize("strength", [0.5, 50])
def test_a_leaning_list_takes_one_by_one_the_title_that_it_lacks_most(dataset, strength):
    batch, size = dataset.batch(dataset.users.codes[::9]), 5
    random, genres = np.random.default_rng(0), dataset.titles.genres.matrix.toarray()
    genres = genres / np.maximum(genres.sum(axis=1, keepdims=True), 1)
    lengths = random.integers(0, 25, len(batch))
    pairs = Pairs.of_lengths(lengths, np.concatenate([random.permutation(len(genres))[:n] for n in lengths]))
    scores, expected = -0.1 * pairs.places, []
    for titles, history in zip(per_user(pairs), per_user(batch.history), strict=True):
        taste = genres[history].sum(axis=0)
        lacking, bonus = (
            size * taste / max(taste.sum(), 1),
            strength * taste.sum() / (taste.sum() + SURE_OF_TASTE),
        )
        merits, listed = {title: -0.1 * place for place, title in enumerate(titles[: 3 * size])}, []
        while merits and len(listed) < size:
            worth = {
                one: merit + bonus * np.clip(lacking, 0, genres[one]).sum() for one, merit in merits.items()
            }
            listed.append(max(worth, key=worth.get))
            del merits[listed[-1]]
            lacking = lacking - genres[listed[-1]]
        expected.append(sorted(titles, key=lambda title, listed=listed: title not in listed))
    assert per_user(pairs.take(lean(batch, pairs, scores, strength, size))) == expected != per_user(pairs)


def test_a_title_that_nobody_has_viewed_is_not_called_popular(tmp_path):
    cutoff = services.TINY.date_of(2)
    workspace = services.build(
        services.event_log(tmp_path, users=8, views=60), cutoff, up_to=["recommendations"]
    )
    unviewed = "select distinct reason from reserve join titles using (series) where viewers = 0"
    reasons = [reason for (reason,) in services.rows(workspace, unviewed, cutoff)]
    assert reasons and not any("popular" in reason.lower() for reason in reasons)
