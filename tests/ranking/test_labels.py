"""Positives and negatives of a training window."""

from collections import defaultdict
from datetime import timedelta

import numpy as np
import pytest
from scipy.sparse import csr_array

from recsys_dagster.dataset.pairs import Pairs
from recsys_dagster.ranking.labels import NEGATIVES, Window, negative_policy, window_after
from tests import services
from tests.engine import column, ranker_of, timeline_of, with_ranking

EARLIER = services.CUTOFF - timedelta(days=services.TINY.horizon_days)


def window_sets(built, limit=10_000, **settings):
    """Return the window's matrices as sets of (user, series)."""
    with timeline_of(built, project=with_ranking(built.project, **settings)) as timeline:
        window = window_after(timeline, timeline.dataset(EARLIER), limit)
        users = column(timeline.db, "select user_id from listed_users")
        series = column(timeline.db, "select series from title_rows")
    sets = {
        name: {
            (users[window.user_codes[row]], series[title])
            for row, title in zip(
                *getattr(window, "grades" if name == "viewed" else name).nonzero(), strict=True
            )
        }
        for name in ("viewed", "doubtful", "shown")
    }
    return sets | {"users": {users[code] for code in window.user_codes}, "known": set(series)}


@pytest.fixture(scope="module")
def log(built):
    """The window from the sources alone: when each pair was first viewed, and where and when it was shown."""
    views = services.rows(
        built,
        f"""select user_id, series, min(day) from (
                select user_id, series, min(viewed_at)::date as day from views group by user_id, series, item_id)
            where day > '{EARLIER}' group by all""",
    )
    shown = services.rows(
        built,
        f"select user_id, series, surface, shown_at::date from impressions where shown_at::date > '{EARLIER}'",
    )
    viewed = {(user, series): day for user, series, day in views}
    led = [row for row in shown if row[:2] in viewed and row[3] <= viewed[row[:2]]]
    return viewed, shown, led


def test_positives_are_the_first_views_of_the_window(built, log):
    window = window_sets(built)
    assert window["viewed"] == {pair for pair in log[0] if pair[1] in window["known"]} != set()
    assert not window["doubtful"]


def test_preferred_negatives_were_shown_on_the_surface_of_a_positive(built, log):
    window, (_, shown, led) = window_sets(built), log
    surfaces = defaultdict(set)
    for user, series, surface, _ in led:
        if series in window["known"]:
            surfaces[user].add(surface)
    relevant = [row for row in shown if row[0] in window["users"] and row[1] in window["known"]]
    comparable = {row[:2] for row in relevant if not surfaces[row[0]] or row[2] in surfaces[row[0]]}
    assert window["shown"] - window["viewed"] == comparable - window["viewed"] != set()
    assert comparable < {row[:2] for row in relevant}


def test_sampled_negatives_ignore_the_impressions(built):
    assert not window_sets(built, negatives="sampled")["shown"]
    assert negative_policy(with_ranking(built.project, negatives="sampled")) == "sampled"
    assert negative_policy(built.project.model_copy(update={"impressions": None})) == "sampled"


def test_after_impression_keeps_only_views_that_follow_one(built, log):
    every, narrowed = window_sets(built)["viewed"], window_sets(built, positives="after_impression")
    assert narrowed["viewed"] == every & {row[:2] for row in log[2]} != set()
    assert narrowed["doubtful"] == every - narrowed["viewed"] != set()


def test_a_smaller_sample_of_users_is_part_of_a_larger(built):
    few, more = (window_sets(built, limit)["users"] for limit in (10, 20))
    assert len(few) == 10 and few < more


def test_the_policy_is_recorded(built):
    recorded = ranker_of(built)
    assert (recorded.negatives, recorded.positives) == ("impressions", "all")
    assert "impression" in (built.store.reports / str(services.CUTOFF) / "index.html").read_text()


@pytest.mark.parametrize("shown_count", [3, 2 * NEGATIVES])
def test_training_rows_take_shown_negatives_first_and_no_doubtful_one(shown_count):
    """Two users have every title as a candidate. The first viewed 0 and, doubtfully, 1; the second nothing."""
    titles = 4 * NEGATIVES
    viewed, doubtful, shown = np.zeros((3, 2, titles), np.float32)
    viewed[0, 0] = doubtful[0, 1] = shown[0, 1] = shown[:, -shown_count:] = 1
    seeds = np.array([5, 6], np.uint64)
    window = Window(np.arange(2), seeds, np.ones(2), *map(csr_array, (viewed, 0 * viewed, doubtful, shown)))
    pairs = Pairs.of_lengths(np.array([titles, titles]), np.tile(np.arange(titles), 2))
    rows = pairs.take(window.training_rows(pairs))
    assert rows.lengths.tolist() == [1 + NEGATIVES, 0]
    assert 0 in rows.titles and 1 not in rows.titles
    assert (rows.titles >= titles - shown_count).sum() == min(shown_count, NEGATIVES)
