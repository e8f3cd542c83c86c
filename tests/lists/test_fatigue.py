from datetime import timedelta

import numpy as np

from recsys_dagster.dataset.pairs import Pairs
from recsys_dagster.lists.fatigue import Fatigue
from tests import engine
from tests.services import CUTOFF, rows


def test_a_title_sinks_with_each_recent_showing_from_the_fifth(built):
    [(user, code)] = rows(
        built, "select user_id, user_code from listed_users where history_length > 0 limit 1"
    )
    with engine.timeline_of(built) as timeline:
        dataset, db = timeline.dataset(), timeline.db
        often, seldom, long_ago = dataset.titles.ids[:3]
        showings = [(often, day) for day in range(6)] + [(seldom, day) for day in range(4)] * 2
        showings += [(long_ago, 30 + day) for day in range(9)]
        db.execute("create temp table planted as from impressions limit 0")
        db.executemany(
            "insert into planted (user_id, item_id, series, shown_at, known_on) values ($1, $2, $2, $3, $3)",
            [(user, title, CUTOFF - timedelta(days=day)) for title, day in showings],
        )
        db.execute("create or replace temp view impressions as from planted")
        fatigue = Fatigue.of(db, built.project, dataset)
    ordered = Pairs.of_padded(np.tile(np.arange(8), (2, 1)))
    sunk = ordered.take(fatigue.sink(dataset.users.take(np.array([code, code + 1])), ordered))
    assert engine.per_user(sunk) == [[1, 2, 3, 4, 5, 6, 0, 7], list(range(8))]


def test_the_lists_feel_it(built):
    [(tired, fell)] = rows(
        built,
        f"""select count(*), count_if(rank > ranker_rank) from reserve semi join (
                select user_id, series from impressions where known_on > date '{CUTOFF}' - 28
                group by all having count(distinct shown_at) >= 6) using (user_id, series)
            where ranker_rank <= 10""",
    )
    assert fell > 0.9 * tired > 0
