from datetime import timedelta

import pytest

from recsys_dagster.lists.explain import explain_user
from recsys_dagster.store.reading import open_cutoff
from tests.engine import ranker_of
from tests.services import CUTOFF


@pytest.mark.parametrize(
    ("days_ago", "places"),
    [(range(5), 3), (range(8), 12), ([0, 1, 2, 3] * 2, 0), (range(30, 40), 0)],
    ids=["five times", "eight times", "four times, each logged twice", "long ago"],
)
def test_a_title_that_is_shown_and_not_taken_sinks(built, days_ago, places):
    db, _ = open_cutoff(built.project, built.store, CUTOFF)
    with db:
        [(user, code)] = db.execute(
            "select user_id, user_code from listed_users where history_length > 2 limit 1"
        ).fetchall()
        db.execute("create temp table planted as from impressions limit 0")
        db.execute("create or replace temp view impressions as from planted")

        def order():
            return (
                explain_user(db, built.project, CUTOFF, ranker_of(built), code).candidates["series"].tolist()
            )

        first, *others = order()
        db.executemany(
            "insert into planted (user_id, item_id, series, shown_at, known_on) values ($1, $2, $2, $3, $3)",
            [(user, first, CUTOFF - timedelta(days=days)) for days in days_ago],
        )
        assert order() == [*others[:places], first, *others[places:]]
