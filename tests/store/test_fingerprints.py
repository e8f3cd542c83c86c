"""An asset is built again when, and only when, something that it can read has changed."""

from dataclasses import replace

import pytest

from recsys_dagster import digests
from recsys_dagster.errors import UserError
from recsys_dagster.store import Table
from tests import services
from tests.store.toy import CUTOFF, VIEWS, asset


def viewed(db, project, views: Table):
    db.execute(f"create table viewed as select item_id from views limit {project.list_size}")
    return Table(notes=[f"Through {project.window_end(CUTOFF)}, at most {project.ranking.max_per_genre}."])


def counted(db, viewed: Table):
    db.execute("create table counted as select count(*) as n from viewed")
    return Table()


def joined(db, viewed: Table, counted: Table):
    db.execute("create table joined as from viewed, counted")
    return Table()


viewed.__module__ = "recsys_dagster.ranking.training"  # as if it were part of that stage
VIEWED, COUNTED = asset("viewed", viewed), asset("counted", counted)


def edit_code(monkeypatch, part):
    parts = digests._parts()
    monkeypatch.setattr(digests, "_parts", lambda: parts | {part: ("edited", parts[part][1])})


def test_a_source_shows_only_rows_up_to_the_cutoff(toy):
    toy.make(VIEWED)
    assert sorted(toy.rows("from viewed")) == [("007",), ("7",)]


@pytest.mark.parametrize(
    ("rows", "reused"),
    [
        (VIEWS, True),
        (VIEWS[::-1], True),
        ([*VIEWS, "cy,8,2024-01-04"], True),
        (VIEWS[:2], True),
        ([*VIEWS, "cy,8,2024-01-02"], False),
        (["ann,7,2024-01-01", "bob,007,2024-01-02"], False),
    ],
    ids=["same", "shuffled", "later row", "later row removed", "late row", "items swapped"],
)
def test_only_rows_up_to_the_cutoff_matter_and_to_dependants_too(toy, rows, reused):
    assert [toy.make(VIEWED), toy.make(COUNTED)] == [False, False]
    toy.log(*rows)
    assert [toy.make(VIEWED), toy.make(COUNTED)] == [reused, reused]


@pytest.mark.parametrize(
    ("keys", "reused"),
    [
        ({"list_size": 3}, False),
        ({"horizon_days": 3}, False),
        ({"ranking": {"max_per_genre": 2}}, False),
        ({"ranking": {"discovery": 0}}, True),
        ({"embedding": {"model": "other"}}, True),
        ({"runtime": {"threads": 1}}, True),
    ],
)
def test_only_the_settings_that_it_reads_matter(toy, keys, reused):
    toy.make(VIEWED)
    services.configure(toy.file, **keys)
    assert toy.make(VIEWED) is reused


@pytest.mark.parametrize(
    ("part", "reused"), [("ranking", False), ("dataset", False), ("lists", True), ("report", True)]
)
def test_only_the_code_that_it_can_reach_matters(toy, monkeypatch, part, reused):
    toy.make(VIEWED)
    edit_code(monkeypatch, part)
    assert [toy.make(VIEWED), toy.make(VIEWED)] == [reused, True]


def test_anything_else_that_it_reads_matters(toy):
    toy.make(VIEWED)
    assert not toy.make(replace(VIEWED, also_reads=lambda: "a file's hash"))


def test_a_missing_side_file_is_made_again(toy):
    page = toy.folder / "page.html"
    recipe = replace(VIEWED, also_writes=lambda: [page])
    page.touch()
    assert [toy.make(recipe), toy.make(recipe)] == [False, True]
    page.unlink()
    assert not toy.make(recipe)


def test_inputs_built_from_different_rows_are_refused_and_stay_readable(toy):
    both = asset("joined", joined)
    toy.make(VIEWED), toy.make(COUNTED)
    toy.log(*VIEWS, "cy,8,2024-01-02")
    toy.make(VIEWED)
    with pytest.raises(UserError, match="inputs of joined are out of step"):
        toy.make(both)
    assert toy.rows("from counted") == [(2,)]
    toy.make(COUNTED), toy.make(both)
    assert toy.rows("select distinct n from joined") == [(3,)]


def test_an_input_built_under_another_setting_is_refused(toy):
    toy.make(VIEWED)
    services.configure(toy.file, list_size=3)
    with pytest.raises(UserError, match="setting list_size changed"):
        toy.make(COUNTED)


def test_an_input_built_by_other_code_is_refused(toy, monkeypatch):
    toy.make(VIEWED)
    edit_code(monkeypatch, "ranking")
    with pytest.raises(UserError, match="code in ranking changed"):
        toy.make(COUNTED)


def test_a_missing_input_names_the_command_that_builds_it(toy):
    with pytest.raises(UserError, match=r"viewed is not built for 2024-01-02.*recsys run"):
        toy.make(COUNTED)
