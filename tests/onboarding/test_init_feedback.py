"""What `recsys init` proposes for ratings, watch time, actions and repeats, and what `recsys check` says of them."""

import pytest

from tests.onboarding.conftest import ITEMS

KEYS = (
    "rating",
    "rating_grades",
    "watched",
    "watched_grades",
    "watched_per_duration",
    "action",
    "actions",
    "where",
)


@pytest.mark.parametrize(
    ("columns", "length", "keys"),
    [
        ({"stars": [1, 4, 5]}, {}, {"rating": "stars", "rating_grades": [3, 4, 5]}),
        ({"Book-Rating": [2, 7, 10]}, {}, {"rating": "Book-Rating", "rating_grades": [6, 8, 10]}),
        ({"rating": [0, 0, 8]}, {}, {}),  # 0 is "not rated"
        ({"rating": lambda n: 1 + n % ITEMS % 5}, {}, {}),  # the title's own
        ({"percent_complete": [5, 50, 100]}, {}, {"watched": "percent_complete", "watched_grades": [25, 90]}),
        (
            {"seconds_watched": [9, 900, 5000]},
            {"runtime": [90]},
            {"watched": "seconds_watched", "watched_per_duration": 60},
        ),
        ({"ms_played": [900, 200_000, 31_000]}, {}, {"watched": "ms_played", "watched_grades": [30_000]}),
        (
            {"event": ["play", "like", "dislike"]},
            {},
            {"action": "event", "actions": {"play": 1, "like": 3, "dislike": -1}},
        ),
        (
            {"event": ["play", "view", "search"]},
            {},
            {"where": """lower("event"::text) in ('play', 'view')"""},
        ),
    ],
)
def test_the_roles_and_their_grades(export, columns, length, keys):
    export.views(**columns)
    export.items(**length)
    assert {key: value for key, value in export.propose()["views"].items() if key in KEYS} == keys


def test_init_says_what_it_chose_and_check_counts_it(export):
    export.views(progress=[0.1, 0.5, 1], action=["play"] * 5 + ["thumbs_down", "impression", "heartbeat"])
    assert "actions = { heartbeat = 0, play = 0, thumbs_down = -1 }  # A guess" in export.init().output
    said = export.check()
    assert "Grade -1, disliked: 15 rows (14.3%)" in said
    assert "Grade  0, left early: 30 rows" in said
    assert "Repeats: 33.3% of views" in said


@pytest.mark.parametrize(
    ("items", "repeats"), [(lambda n: f"i{n % 24}", True), (lambda n: f"i{n * n % 7}", False)]
)
def test_repeats_are_proposed_only_beyond_chance(export, items, repeats):
    export.views(item_id=items)
    assert export.propose().get("ranking", {}).get("repeats", False) == repeats
