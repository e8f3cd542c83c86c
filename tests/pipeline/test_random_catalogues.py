"""Episodes, regions, rights, ages, offers and premieres together, against a reading of the rules in Python."""

from collections import defaultdict

import duckdb
import pyarrow as pa
import pytest

from recsys_dagster.dataset.eligibility import define_item_rules
from recsys_dagster.delivery.destination import Destination
from recsys_dagster.lists.rule_check import rule_breaks
from recsys_dagster.sources.refresh import refresh_sources
from recsys_dagster.store.reading import open_cutoff
from recsys_dagster.workspace import open_workspace
from tests import services
from tests.pipeline.random_catalogue import AGES, CUTOFF, CUTOFF_END, RandomService


def by_owner(rows):
    lists = defaultdict(set)
    for owner, item in rows:
        lists[owner].add(item)
    return lists


@pytest.mark.parametrize("seed", range(4))
def test_the_filter_and_the_check_each_agree_with_the_rules(tmp_path, seed):
    service = RandomService(tmp_path, seed)
    workspace = open_workspace(service.write())
    refresh_sources(workspace.project, workspace.store)
    db, _ = open_cutoff(workspace.project, workspace.store, CUTOFF)
    define_item_rules(db, workspace.project, CUTOFF)
    playable = by_owner(
        db.execute("select user_id, item_id from members join playable using (audience)").fetchall()
    )
    for user, (age, offers, region) in service.users.items():
        assert playable[user] == service.playable(AGES[age], offers and offers.split("|"), region)

    def breaks(pairs):
        db.register("listed", pa.table(list(zip(*pairs, strict=True)), ["user_id", "item_id"]))
        found = rule_breaks(db, workspace.project, CUTOFF, CUTOFF_END, "listed")
        found.pop("series_twice", 0)
        return sum(found.values())

    right = [(user, item) for user in service.everyone for item in service.allowed(user)]
    wrong = sorted({(user, item) for user in service.everyone for item in service.items} - set(right))
    assert breaks(right) == 0
    assert all(breaks([pair]) for pair in service.draw.sample(wrong, 8))


@pytest.mark.parametrize("seed", range(3))
def test_lists_hold_all_that_is_allowed_and_nothing_else(tmp_path, seed):
    service = RandomService(tmp_path, seed)
    workspace = services.build(service.write(), CUTOFF)
    built = services.rows(workspace, "select user_id, item_id, series from recommendations", CUTOFF)
    assert all(series == service.items[item]["show"] for _, item, series in built)
    built = by_owner(row[:2] for row in built)
    assert {user: built[user] for user in service.everyone} == {
        user: service.allowed(user) for user in service.everyone
    }

    manifest = Destination(workspace.project).latest()
    folder, period = (
        tmp_path / "out/sets" / manifest.publication,
        (manifest.served_from, manifest.valid_until),
    )
    published = by_owner(duckdb.sql(f"select user_id, item_id from '{folder}/lists-*.parquet'").fetchall())
    assert {user: published[user] for user in service.everyone} == {
        user: service.allowed(user, *period) for user in service.everyone
    }
    shows = lambda items: {service.items[item]["show"] for item in items}  # noqa: E731
    assert any(shows(published[user]) - shows(built[user]) for user in published), "no premiere was checked"

    defaults = duckdb.sql(
        f"select age, offers, region, list(item_id) from '{folder}/audiences-*.parquet' group by all"
    )
    assert len(defaults) > 10
    for age, offers, region, items in defaults.fetchall():
        assert set(items) == service.playable(age or 0, offers, region or "", *period)
