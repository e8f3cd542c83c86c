"""A catalogue small enough to read, with lists long enough to hold all that a user may get."""

import shutil
from collections import defaultdict
from datetime import date

import pytest

from recsys_dagster.errors import UserError
from recsys_dagster.packaged import query
from recsys_dagster.sources import as_of
from recsys_dagster.workspace import open_workspace
from tests import services
from tests.pipeline.files import built_lists, lists

CUTOFF = date(2025, 3, 10)  # it ends at 2025-03-10 15:00 UTC
PROJECT = """
name = "edges"
timezone = "Asia/Tokyo"
first_cutoff = 2025-03-01
list_size = 30
[views]
path = "views.csv"
user = "profile"
item = ["title_id", "plan"]
time = "at"
[items]
path = "items.csv"
key = ["title_id", "plan"]
series = "title_id"
offer = "plan"
offer_order = ["SVOD", "TVOD"]
available_from = "from"
available_until = "until"
exclude_if = "banned"
min_age = "rating"
[users]
path = "users.csv"
key = "profile"
age = "age"
offers = "plans"
"""
ITEMS = """title_id,plan,from,until,banned,rating
empty bounds,SVOD,,,,0
ends at the instant,SVOD,,2025-03-10T15:00:00Z,false,0
ends a second later,SVOD,,2025-03-10T15:00:01Z,false,0
ends at local midnight,SVOD,,2025-03-11 00:00:00,false,0
starts at the instant,SVOD,2025-03-10T15:00:00Z,,false,0
starts a second later,SVOD,2025-03-10T15:00:01Z,,false,0
unreadable bound,SVOD,,soon,false,0
unreadable flag,SVOD,,,perhaps,0
banned,SVOD,,,true,0
twelve,SVOD,,,false,12
eighteen,SVOD,,,false,18
unrated,SVOD,,,false,
both,SVOD,,,false,0
both,TVOD,,,false,0
now only for rent,SVOD,,2025-03-05,false,0
now only for rent,TVOD,,,false,0
milder for rent,SVOD,,,false,18
milder for rent,TVOD,,,false,0
"""
USERS = """profile,age,plans
adult,18,SVOD|TVOD
subscriber,40,SVOD
renter,40,TVOD
child,11,SVOD|TVOD
twelve,12,SVOD
seventeen,17,SVOD
no age,,SVOD
no plan,40,
fan,40,SVOD|TVOD
other plan,40,AVOD
"""
VIEWS = """profile,title_id,plan,at
fan,both,TVOD,2025-03-02 20:00:00
fan,eighteen,SVOD,2025-03-10 23:59:59
fan,twelve,SVOD,2025-03-11 00:00:00
no profile,banned,SVOD,2025-03-09 20:00:00
no profile,ends at the instant,SVOD,2025-03-10 20:00:00
no profile,outside the catalogue,SVOD,2025-03-10 21:00:00
later viewer,both,SVOD,2025-03-20 20:00:00
"""


def offers(plan, *titles):
    return {(title, plan) for title in titles}


ANYONE = offers("SVOD", "empty bounds", "ends a second later", "starts at the instant", "both")
TWELVE = ANYONE | offers("SVOD", "twelve")
GROWN = TWELVE | offers("SVOD", "eighteen", "unrated", "milder for rent")
RENTAL = offers("TVOD", "now only for rent")


def build(folder, items=ITEMS):
    files = {"project.toml": PROJECT, "items.csv": items, "users.csv": USERS, "views.csv": VIEWS}
    for name, text in files.items():
        (folder / name).write_text(text)
    return services.build(folder / "project.toml", CUTOFF)


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return build(tmp_path_factory.mktemp("edges"))


@pytest.fixture(scope="module")
def listed(workspace):
    by_user = defaultdict(list)
    for user, *item in services.rows(
        workspace, "select user_id, title_id, plan from recommendations", CUTOFF
    ):
        by_user[user].append(tuple(item))
    return by_user


@pytest.mark.parametrize(
    ("user", "expected"),
    [
        ("adult", GROWN | RENTAL),
        ("subscriber", GROWN),
        ("renter", RENTAL | offers("TVOD", "both", "milder for rent")),
        ("child", ANYONE | RENTAL | offers("TVOD", "milder for rent")),
        ("twelve", TWELVE),
        ("seventeen", TWELVE),
        ("no age", ANYONE),
        ("no plan", GROWN),
        ("no profile", ANYONE),
        ("fan", (GROWN | RENTAL) - offers("SVOD", "both", "eighteen")),
        ("other plan", set()),
        ("later viewer", set()),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_user_gets_all_that_they_may_play_and_no_more(listed, user, expected):
    assert sorted(listed[user]) == sorted(expected)


def test_the_default_list_is_safe_for_anyone(workspace):
    default = services.rows(workspace, "select item_id from default_list", CUTOFF)
    assert {tuple(item.split("|")) for (item,) in default} == ANYONE


@pytest.mark.parametrize(
    "row", ["both,TVOD,,2025-03-03,false,0", "eighteen,SVOD,,,false,99"], ids=["expired", "too young"]
)
def test_nobody_is_eligible_for_anything(tmp_path, row):
    workspace = build(tmp_path, f"{ITEMS.splitlines()[0]}\n{row}\n")
    assert services.rows(workspace, "from recommendations", CUTOFF) == []
    assert services.rows(workspace, "from default_list", CUTOFF) == []


def test_a_fault_in_the_filter_stops_the_lists(tmp_path, monkeypatch):
    def everyone_is_an_adult(name):
        return f"select * replace (99 as age) from (\n{query(name)}\n)" if "users" in name else query(name)

    monkeypatch.setattr(as_of, "query", everyone_is_an_adult)
    with pytest.raises(UserError, match=r"recommendations .* not published.* rows break age"):
        build(tmp_path)
    assert open_workspace(tmp_path / "project.toml").store.cutoffs("recommendations") == []


def test_overwritten_tables_do_not_rewrite_an_old_cutoff(tmp_path):
    """A birthday, a cancelled plan and a ban arrive with the next day's views, and all is rebuilt."""
    workspace, later = build(tmp_path), date(2025, 3, 21)
    before = lists(workspace, CUTOFF)
    users = USERS.replace("child,11", "child,12").replace("adult,18,SVOD|TVOD", "adult,18,SVOD")
    (tmp_path / "users.csv").write_text(users)
    (tmp_path / "items.csv").write_text(ITEMS.replace("empty bounds,SVOD,,,,0", "empty bounds,SVOD,,,true,0"))
    (tmp_path / "views.csv").write_text(f"{VIEWS}fan,unrated,SVOD,{later} 20:00:00\n")
    shutil.rmtree(workspace.store.derived)

    assert built_lists(workspace.project.file, CUTOFF) == before
    now = {(user, item) for user, _, item, *_ in built_lists(workspace.project.file, later)}
    assert ("child", "twelve|SVOD") in now
    assert not {("adult", "now only for rent|TVOD"), ("adult", "empty bounds|SVOD")} & now
