"""Reuse, completeness, and the sources as Dagster assets."""

import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime, timedelta

import pytest

from recsys_dagster.errors import UserError
from recsys_dagster.orchestration.launch import run_cutoff
from recsys_dagster.sources.archive import versions
from recsys_dagster.sources.completeness import whole_through
from recsys_dagster.sources.refresh import refresh_sources

DAY = timedelta(days=1)


def reused(site):
    workspace = site.workspace
    return {name: draft.reused for name, draft in refresh_sources(workspace.project, workspace.store).items()}


def whole(site):
    site.read()
    return whole_through(site.workspace.project, site.workspace.store)


@pytest.fixture
def with_items(site):
    site.configure(items={"path": "items.csv", "key": "id"})
    site.write("items.csv", "id\na\n")
    return site


def test_only_what_changed_is_read_again(with_items):
    site = with_items
    assert reused(site) == {"views": False, "catalog": False}
    assert reused(site) == {"views": True, "catalog": True}
    site.write("items.csv", "id\na\nb\n")
    assert reused(site) == {"views": True, "catalog": False}
    site.workspace.store.path("views").write_bytes(b"damaged")
    assert reused(site) == {"views": False, "catalog": True}
    site.configure(items=None)
    assert reused(site) == {"views": True}
    assert site.workspace.store.assets(None) == ["views"]


def test_derived_tables_are_rebuilt_from_the_records(with_items):
    site = with_items
    site.read()
    site.views("u1,a,2024-01-20")
    site.write("items.csv", "id\na\nb\n")
    before = site.read()["catalog"].days
    shutil.rmtree(site.workspace.store.derived)
    assert site.read()["catalog"].days == before


def test_a_fault_in_the_last_source_publishes_none(with_items):
    site = with_items
    site.read()
    site.views("u2,a,2024-01-20")
    site.write("items.csv", "id\na\nb\n")
    site.configure(impressions={"path": "items.csv", "user": "user", "item": "id", "time": "time"})
    assert "[impressions] user" in site.refusal()


def test_two_runs_at_once_archive_one_version(with_items):
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(reused, [with_items] * 2))
    assert sorted(result["catalog"] for result in results) == [False, True]
    assert len(versions(with_items.workspace.store, "catalog")) == 1


def test_the_sources_are_never_complete_through_today(site):
    today = site.workspace.project.today()
    site.views(f"u,a,{today}")
    about = site.read()["views"]
    assert about.complete_through == today - DAY
    assert about.expires == site.workspace.project.end_of(today).timestamp()


def test_a_view_that_was_in_the_future_is_read_when_its_time_comes(site, monkeypatch):
    site.views("u,a,2024-01-05", "u,a,2099-01-01T00:00:00Z")
    assert site.read()["views"].complete_through == date(2024, 1, 5)
    assert reused(site) == {"views": True}
    monkeypatch.setattr(time, "time", datetime(2099, 1, 3).timestamp)
    assert reused(site) == {"views": False}


def test_a_day_is_whole_only_with_evidence(site):
    assert whole(site) == date(2024, 1, 9)
    site.write("views/dump=2024-01-12/0.csv", "user,item,time\n")
    assert whole(site) == date(2024, 1, 11)
    site.configure(ready_file="ready/{date}")
    site.write("ready/2024-01-14", "")
    assert whole(site) == date(2024, 1, 14)
    site.configure(complete_through="2024-01-03")
    assert whole(site) == date(2024, 1, 3)
    assert site.read()["views"].complete_through == date(2024, 1, 3)


def test_dagster_shows_the_selected_sources_with_their_counts_and_checks(with_items):
    with_items.views("u1,a,2024-01-10", "u1,a,soon")
    result = run_cutoff(with_items.workspace, date(2024, 1, 10), up_to=["views"])
    (event,) = result.get_asset_materialization_events()
    assert event.materialization.metadata["set aside: unreadable time"].value == 1
    assert [check.passed for check in result.get_asset_check_evaluations()] == [False]


def test_a_cutoff_before_the_data_leaves_the_store_untouched(with_items):
    with pytest.raises(UserError, match=r"2024-01-09 is before the data.* from 2024-01-10"):
        run_cutoff(with_items.workspace, date(2024, 1, 9))
    assert with_items.stored() == {}
