"""Each rule is broken on purpose, beside the nearest list that does not break it."""

from datetime import date, timedelta

import pytest

from recsys_dagster.lists.rule_check import rule_breaks
from recsys_dagster.project import load_project
from recsys_dagster.store import connect
from tests import services

CUTOFF = date(2025, 3, 28)
SOURCES = """
create table catalog (
    item_id text, series text, offer text default 'SVOD', min_age int default 0,
    available_from timestamptz, available_until timestamptz, excluded_by text,
    withdrawn bool default false, known_on date default '0001-01-01', row_hash text,
    regions text[], episode double[]
);
insert into catalog (item_id, series) values
    ('open', 'open'), ('both|S', 'both'), ('gone', 'gone'), ('banned', 'banned'), ('later', 'later');
insert into catalog (item_id, series, offer) values
    ('both|T', 'both', 'TVOD'), ('moved|T', 'moved', 'TVOD'), ('no offer', 'no offer', null);
insert into catalog (item_id, series, min_age) values
    ('twelve', 'twelve', 12), ('unrated', 'unrated', null), ('disputed', 'disputed', 0), ('disputed', 'disputed', 18);
insert into catalog (item_id, series, available_from, available_until) values
    ('starts', 'starts', '2025-03-29', '2025-03-30'),
    ('soon', 'soon', '2025-03-29 00:00:01', null),
    ('moved|S', 'moved', null, '2025-03-29'),
    ('reissued', 'reissued', '2025-01-01', null),
    ('reissued', 'reissued', '2025-06-01', null);
insert into catalog (item_id, series, withdrawn, excluded_by, known_on) values
    ('gone', 'gone', true, null, '2025-03-28'),
    ('banned', 'banned', false, 'is_blacklist', '2025-03-28'),
    ('later', 'later', false, 'is_blacklist', '2025-03-29'),
    ('unannounced', 'unannounced', false, null, '2025-03-29');

insert into catalog (item_id, series, regions, episode) values
    ('pilot', 'show', ['JP'], [1, 1]), ('second', 'show', null, [1, 2]), ('finale', 'show', null, [2, 1]);

create table users (user_id text, age int, offers text[], withdrawn bool, known_on date, region text);
insert into users values ('tokyo', 30, ['SVOD'], false, '0001-01-01', 'JP');
insert into users (user_id, age, offers, withdrawn, known_on) values
    ('adult', 18, ['SVOD', 'TVOD'], false, '0001-01-01'),
    ('renter', 30, ['TVOD'], false, '0001-01-01'),
    ('teen', 17, ['SVOD'], false, '0001-01-01'),
    ('teen', 18, ['SVOD'], false, '2025-03-29'),
    ('blank', null, null, false, '0001-01-01'),
    ('left', 40, ['SVOD', 'TVOD'], false, '0001-01-01'),
    ('left', 40, ['SVOD', 'TVOD'], true, '2025-03-10');

create table views (user_id text, item_id text, series text, known_on date);
insert into views values
    ('fan', 'both|T', null, '2025-03-28'), ('fan', 'open|T', 'open', '2025-03-01'),
    ('fan', 'later', 'later', '2025-03-29');
alter table views add viewed_at timestamptz default '2025-03-01';
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return load_project(services.warehouse(tmp_path_factory.mktemp("rules"), users=5, views=20, days=7))


def breaks(project, listed, cutoff=CUTOFF, **options):
    db = connect(project)
    db.execute(SOURCES)
    db.execute("create table lists (user_id text, item_id text)")
    for row in listed:
        db.execute("insert into lists values (?, ?)", row)
    return rule_breaks(db, project, cutoff, project.end_of(CUTOFF), "lists", **options)


@pytest.mark.parametrize(
    ("user", "item", "rule"),
    [
        ("adult", "open", None),
        (None, "open", None),
        ("adult", "nowhere", "outside_catalogue"),
        ("adult", "unannounced", "outside_catalogue"),
        ("adult", "gone", "withdrawn"),
        ("adult", "banned", "flagged"),
        ("adult", "later", None),
        ("adult", "starts", None),
        ("adult", "soon", "outside_window"),
        ("adult", "moved|S", "outside_window"),
        ("adult", "reissued", None),
        ("teen", "twelve", None),
        ("blank", "twelve", "age"),
        ("stranger", "twelve", "age"),
        ("left", "twelve", "age"),
        (None, "twelve", "age"),
        ("teen", "disputed", "age"),
        ("adult", "unrated", None),
        ("teen", "unrated", "age"),
        ("adult", "moved|T", None),
        ("teen", "moved|T", "offer"),
        ("blank", "moved|T", "offer"),
        (None, "moved|T", "offer"),
        ("renter", "open", "offer"),
        ("adult", "no offer", "offer"),
        ("renter", "both|T", None),
        ("adult", "both|T", "not_first_offer"),
        ("tokyo", "pilot", None),
        ("tokyo", "second", "not_first_episode"),
        ("adult", "pilot", "region"),
        ("adult", "second", None),
        ("adult", "finale", "not_first_episode"),
        ("fan", "both|S", "seen"),
        ("fan", "open", "seen"),
        ("fan", "later", None),
    ],
)
def test_one_row(project, user, item, rule):
    assert breaks(project, [(user, item)]) == ({rule: 1} if rule else {})


def test_no_rows_break_nothing(project):
    assert breaks(project, []) == {}


def test_rows_are_counted(project):
    assert breaks(project, [("blank", "twelve"), ("stranger", "twelve"), ("teen", "twelve")]) == {"age": 2}


@pytest.mark.parametrize("user", ["adult", None])
def test_a_series_twice(project, user):
    assert breaks(project, [(user, "both|S"), (user, "both|T"), ("teen", "both|S")])["series_twice"] == 1


def test_publishing_uses_the_newest_rows_and_the_whole_period(project):
    listed = [("adult", "later"), ("adult", "starts"), ("teen", "unrated")]
    until = project.end_of(CUTOFF) + timedelta(days=1)
    assert breaks(project, listed, date.max, until=until) == {"flagged": 1, "outside_window": 1}


def test_rules_that_are_not_configured_do_not_bind(project):
    items = project.items.model_copy(update={"min_age": None, "offer": None, "offer_order": ()})
    assert breaks(project.model_copy(update={"items": items}), [(None, "unrated"), (None, "both|T")]) == {}


def test_without_a_catalogue_the_items_are_those_viewed(project):
    bare = project.model_copy(update={"items": None, "users": None})
    listed = [("fan", "both|T"), ("adult", "both|T"), ("adult", "later")]
    assert breaks(bare, listed) == {"seen": 1, "outside_catalogue": 1}
