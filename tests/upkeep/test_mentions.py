import json

import pytest

from recsys_dagster.upkeep.mentions import Mentions

LONG = "0123456789abcdef" * 4


@pytest.mark.parametrize(
    ("user", "value"),
    [
        ("7", "7"),
        ("7", "7,2024-06-30"),
        ("o'brien", "o'brien"),
        ('a"b\\c', 'a"b\\c'),
        ("山田", "山田"),
        ("12345678", "id=12345678"),
        (LONG, LONG[:40]),
        (LONG, f"2024-06-30 {LONG}"[:40]),
    ],
)
def test_a_quoted_value_that_holds_the_id_is_cut_from_text_and_json(user, value):
    note, cleaned = f"7 rows (7.csv line 1,007: {value!r}).", "7 rows (7.csv line 1,007)."
    assert Mentions([user]).cut(note) == cleaned
    stored = json.dumps({"notes": [note], "rows": 7})
    assert json.loads(Mentions([user]).cut_stored(stored)) == {"notes": [cleaned], "rows": 7}


@pytest.mark.parametrize("user", ["7", "2024", "20240630", "recommendations", "reader-0007"])
def test_text_that_only_looks_like_the_id_stays(user):
    text = """{"recommendations":  "7 rows of '7' in 20240630.csv (line 7: '7/31/2024'), reader-0007-b"}"""
    assert Mentions([user]).cut_stored(text) == text


def test_a_distinctive_id_is_cut_from_any_error():
    assert Mentions(["ann@example.com"]).cut("KeyError: ann@example.com.") == "KeyError: (forgotten)."
