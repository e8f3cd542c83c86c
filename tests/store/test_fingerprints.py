"""An asset is built again when, and only when, something that it can read has changed."""

from dataclasses import replace

import pytest

from recsys_dagster.errors import UserError
from tests import services
from tests.store.toy import VIEWS, asset

VIEWED = asset("viewed", "select item_id from views", settings=["list_size"])
COUNTED = asset("counted", "select count(*) as n from viewed", inputs=["viewed"])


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
        ({"embedding": {"model": "other"}}, True),
        ({"runtime": {"threads": 1}}, True),
    ],
)
def test_only_the_settings_that_it_reads_matter(toy, keys, reused):
    toy.make(VIEWED)
    services.configure(toy.file, **keys)
    assert toy.make(VIEWED) is reused


def test_new_code_and_anything_else_that_it_reads_matter(toy, monkeypatch):
    toy.make(VIEWED)
    monkeypatch.setattr("recsys_dagster.store.recipe.code_version", lambda: "edited")
    assert [toy.make(VIEWED), toy.make(VIEWED)] == [False, True]
    assert not toy.make(replace(VIEWED, also_reads=lambda build: "a file's hash"))


def test_a_missing_side_file_is_made_again(toy):
    page = toy.folder / "page.html"
    recipe = replace(VIEWED, also_writes=lambda build: [page])
    page.touch()
    assert [toy.make(recipe), toy.make(recipe)] == [False, True]
    page.unlink()
    assert not toy.make(recipe)


def test_a_setting_that_is_not_declared_cannot_be_read(toy):
    with pytest.raises(AttributeError, match="list_size"):
        toy.make(replace(COUNTED, inputs=[], write=lambda build: build.project.list_size))


def test_inputs_built_from_different_rows_are_refused_and_stay_readable(toy):
    both = asset("joined", "from viewed, counted", inputs=["viewed", "counted"])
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
        toy.make(replace(COUNTED, settings=["list_size"]))


def test_an_input_built_by_other_code_is_refused(toy, monkeypatch):
    toy.make(VIEWED)
    monkeypatch.setattr("recsys_dagster.store.recipe.code_version", lambda: "upgraded")
    with pytest.raises(UserError, match="the installed version changed"):
        toy.make(COUNTED)


def test_a_missing_input_names_the_command_that_builds_it(toy):
    with pytest.raises(UserError, match=r"viewed is not built for 2024-01-02.*recsys run"):
        toy.make(COUNTED)
