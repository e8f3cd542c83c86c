"""Dumps, and tables that lose their past."""

import random
from datetime import date

import pytest
from click.testing import CliRunner

from recsys_dagster.cli.main import recsys
from recsys_dagster.digests import digest
from recsys_dagster.sources.archive import versions
from recsys_dagster.store.forgotten import mark_forgotten

AGES = "select user_id, age from users_now"


def january(day):
    return date(2024, 1, day)


def users_on(site, day, **ages):
    """Overwrite the user table and read it, with the log complete through that day."""
    site.configure(users={"path": "users.csv", "key": "id", "age": "age"})
    site.views(f"a,i,{january(day)}")
    site.write("users.csv", "id,age\n" + "".join(f"{user},{age}\n" for user, age in ages.items()))
    return site.read()["users"]


def withdraw(site, *arguments):
    return CliRunner().invoke(recsys, ["withdraw", *arguments, "--project", str(site.file)])


def test_a_birthday_does_not_rewrite_old_cutoffs(site):
    first = users_on(site, 10, a=17, b=30, c=40)
    second = users_on(site, 20, a=18, b=30, d=50)
    assert site.rows(AGES, january(2)) == site.rows(AGES, january(19)) == [("a", 17), ("b", 30), ("c", 40)]
    assert site.rows(AGES, january(20)) == [("a", 18), ("b", 30), ("d", 50)]
    assert first.days.items() < second.days.items()  # so earlier cutoffs are reused
    assert withdraw(site).output.split()[-5:] == ["users", "2", "2024-01-20", "3", "3"]  # a, c and d


def test_a_correction_of_the_same_date_leaves_no_trace(site):
    sound = users_on(site, 10, a=17, b=30)
    users_on(site, 10, a=71, wrong=1)
    assert users_on(site, 10, a=17, b=30).days == sound.days


def test_a_version_is_never_dated_before_the_last_or_a_delivered_cutoff(site, monkeypatch):
    users_on(site, 10, a=1)
    users_on(site, 20, a=2)
    users_on(site, 15, a=3)
    monkeypatch.setattr("recsys_dagster.sources.archive.last_delivered_cutoff", lambda store: january(20))
    users_on(site, 20, a=4)
    assert [site.rows(AGES, january(day))[0][1] for day in (19, 20, 21)] == [1, 3, 4]


def test_a_sharp_shrink_stops_before_anything_is_archived(site):
    users_on(site, 10, a=1, b=2, c=3)
    site.views("a,i,2024-01-11")
    site.write("users.csv", "id,age\na,1\n")
    assert "shrank from 3 to 1" in site.refusal()
    site.configure(users={"max_shrink": 1})
    assert site.rows(AGES) == [("a", 1)]


def test_the_digest_of_settings_ignores_keys_that_are_not_set(site):
    users_on(site, 10, a=1)
    first_keys = {"time_format": None, "key": "id", "snapshot": None, "age": "age", "offers": None}
    stored = digest(["Asia/Tokyo", first_keys | {"profile": [], "generate": None}])
    assert versions(site.workspace.store, "users")[0].settings == stored
    site.configure(users={"region": "age"})
    assert any("was edited" in note for note in site.read()["users"].notes)


def test_a_withdrawn_version_counts_for_nothing_but_later_ones_stay_whole(site):
    users_on(site, 10, a=1, b=1)
    users_on(site, 15, a=99, b=2, wrong=1)
    users_on(site, 20, a=3, b=2)
    assert withdraw(site, "users", "2").exit_code == 0
    assert site.rows(AGES, january(19)) == [("a", 1), ("b", 1)]
    assert site.rows(AGES, january(20)) == [("a", 3), ("b", 2)]
    assert site.rows("from users where user_id = 'wrong'") == []
    assert "already withdrawn" in withdraw(site, "users", "2").output
    assert "does not exist" in withdraw(site, "catalog", "1").output


def test_the_archive_equals_the_dumps_that_it_saw(site):
    draw, seen = random.Random(3), {}
    site.configure(users={"max_shrink": 1})
    for day in (3, 3, 5, 7, 7, 9, 11):
        seen[day] = {user: draw.choice([1, 2]) for user in draw.sample("abcde", 3)}
        users_on(site, day, **seen[day])
    for day, ages in seen.items():
        assert dict(site.rows(AGES, january(day + 1))) == ages


@pytest.fixture
def overwritten(site):
    site.configure(views={"time": None, "last_time": "time"})
    return site


def test_a_rewatch_never_erases_history(overwritten):
    site, days = overwritten, "select user_id, day(known_on) from views"
    site.views("u,a,2024-01-05", "v,a,2024-01-06")
    assert "single dump" in site.read()["views"].notes[0]
    site.views("u,a,2024-01-09", "v,a,2024-01-06")
    assert site.rows(days) == [("u", 5), ("u", 9), ("v", 6)]
    assert site.read()["views"].notes == []
    site.views("u,a,2024-01-09", "v,a,2024-01-06", "wrong,a,2024-01-07")
    site.read()
    site.views("u,a,2024-01-09", "v,a,2024-01-06")
    withdraw(site, "views", "3")
    assert site.rows(days) == [("u", 5), ("u", 9), ("v", 6)]


def test_a_forgotten_user_is_neither_read_nor_archived_again(overwritten):
    site = overwritten
    site.views("u,a,2024-01-05", "leaver,a,2024-01-06")
    site.read()
    mark_forgotten(site.workspace.store, "leaver")
    site.views("u,a,2024-01-05", "leaver,a,2024-01-08")
    assert site.rows("select user_id from views") == [("u",)]
    assert site.read()["views"].figures["archived_versions"] == 1


def test_the_dump_in_force_decides(site):
    site.configure(items={"path": "items/*/*.csv", "key": "id", "title": "title", "snapshot": "day"})
    for day, rows in {5: "a,A\nb,B", 10: "a,A2", 15: "a,A2\nb,B"}.items():
        site.write(f"items/day={january(day)}/0.csv", f"id,title\n{rows}\n")
    items = "select title, withdrawn from items_now"
    assert site.rows(items, january(1)) == site.rows(items, january(9)) == [("A", False), ("B", False)]
    assert site.rows(items, january(14)) == [("A2", False), ("B", True)]
    assert site.rows(items, january(15)) == [("A2", False), ("B", False)]
    assert site.read()["catalog"].rows == 5
    assert "Nothing is archived" in withdraw(site, "catalog").output


def test_rows_with_one_key_resolve_to_the_newest_available_and_then_the_safest(site):
    roles = {"title": "title", "available_from": "from", "exclude_if": "blocked"}
    site.configure(items={"path": "items.csv", "key": "id", **roles})
    rows = ["a,old,20240101,", "a,new,20240108,", "a,new,20240108,", *(f"b,{n},,{n == 2}" for n in range(5))]
    site.write("items.csv", "\n".join(["id,title,from,blocked", *rows]))
    assert site.rows("select title from items_now", january(6)) == [("2",), ("old",)]
    assert site.rows("select title from items_now", january(8)) == [("2",), ("new",)]
    figures = site.read()["catalog"].figures
    assert (figures["keys_with_different_rows"], figures["exact_repeats"]) == (2, 1)


def test_of_a_users_rows_the_one_that_allows_least_counts(site):
    site.configure(
        users={"path": "users.csv", "key": "id", "age": "age", "offers": "offers", "profile": "job"}
    )
    site.write("users.csv", "id,age,offers,job\nu1,40,,cook\nu1,12,,\nu2,30,[],\nu3,-1,B|A,vet\n")
    assert site.rows("select age, offers, profile from users_now") == [
        (12, None, None),
        (30, [], None),
        (None, ["A", "B"], "job: vet"),
    ]


def test_archived_fields_keep_their_names_when_the_card_is_edited(site):
    site.configure(items={"path": "items.csv", "key": "id", "card": ["x", "y"]})
    site.write("items.csv", "id,x,y,z\na,X,Y,Z\n")
    site.read()
    site.views("u1,a,2024-01-20")
    site.configure(items={"card": ["z", "y"]})
    assert site.rows("select fields from items_now", january(19)) == [([None, "Y"],)]
    assert site.rows("select fields from items_now", january(20)) == [(["Z", "Y"],)]
