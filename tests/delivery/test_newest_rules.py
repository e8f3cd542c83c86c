"""Which rows of the catalogue decide a published set."""

from datetime import UTC, datetime, timedelta

import duckdb

from recsys_dagster.delivery.destination import Destination
from recsys_dagster.delivery.in_force import find_in_force
from recsys_dagster.delivery.publication import publish, renewal_due
from recsys_dagster.sources.refresh import refresh_sources
from tests import services
from tests.pipeline.random_catalogue import CUTOFF, CUTOFF_END, TODAY

PROJECT = f"""
name = "small"
first_cutoff = {CUTOFF}
[views]
path = "views.csv"
user = "user"
item = "item"
time = "at"
[items]
path = "items.csv"
key = "item"
snapshot = "dump"
exclude_if = "banned"
available_from = "start"
[users]
path = "users.csv"
key = "user"
region = "region"
[publish]
path = "out"
"""


def write(folder, items):
    """Forty viewers in each region view its own hit, and ten more in Japan's. Two users have viewed nothing."""
    viewers = [(f"{region}{n}", region) for region, count in (("US", 40), ("JP", 50)) for n in range(count)]
    viewed = CUTOFF_END - timedelta(hours=2)
    files = {
        "views.csv": ["user,item,at", *(f"{user},hit {region},{viewed}" for user, region in viewers)],
        "users.csv": ["user,region", "new US,us", "new JP,JP", *map(",".join, viewers)],
        "items.csv": ["dump,item,banned,start", *items],
        "project.toml": [PROJECT],
    }
    for name, lines in files.items():
        (folder / name).write_text("\n".join(lines) + "\n")
    return folder / "project.toml"


def dump(day, banned=(), premiere=None):
    rows = [f"{day},{item},{item in banned}," for item in ("hit US", "hit JP", "other")]
    return rows + [f"{day},premiere,false,{premiere}"] * bool(premiere)


def live(workspace, files="lists", of="user_id"):
    folder = workspace.project.folder / "out/sets" / Destination(workspace.project).latest().publication
    sql = f"select {of}, list(item_id order by rank) from '{folder}/{files}-*.parquet' group by all"
    return dict(duckdb.sql(sql).fetchall())


def test_a_dump_dated_in_the_future_is_not_in_force(tmp_path):
    items = [*dump(CUTOFF), *dump(TODAY, banned=["other"]), *dump(TODAY + timedelta(days=5))]
    assert live(services.build(write(tmp_path, items), CUTOFF))["new US"] == ["hit US", "hit JP"]


def test_popularity_knows_the_region_in_lists_and_default_lists(tmp_path):
    workspace = services.build(write(tmp_path, dump(CUTOFF)), CUTOFF)
    assert [live(workspace)[user][0] for user in ("new US", "new JP")] == ["hit US", "hit JP"]
    defaults = live(workspace, "audiences", of="region")
    assert {region: items[0] for region, items in defaults.items()} == {
        "US": "hit US",
        "JP": "hit JP",
        None: "hit JP",
    }


def test_a_premiere_is_published_once_its_time_has_come(tmp_path):
    later, earlier = datetime.now(UTC) + timedelta(hours=1), CUTOFF_END + timedelta(seconds=1)
    workspace = services.build(write(tmp_path, dump(CUTOFF, premiere=later)), CUTOFF)
    project, store = workspace.project, workspace.store
    assert "premiere" not in live(workspace)["new US"]

    write(tmp_path, [*dump(CUTOFF, premiere=later), *dump(TODAY, premiere=earlier)])
    refresh_sources(project, store)
    assert renewal_due(project, store, find_in_force(project, store, Destination(project)))
    publish(project, store, CUTOFF)
    assert "premiere" in live(workspace)["new US"]
    assert services.rows(workspace, "from recommendations where item_id = 'premiere'", CUTOFF) == []


def test_a_late_view_of_a_listed_title_takes_it_off_the_list(tmp_path):
    workspace = services.build(write(tmp_path, dump(CUTOFF)), CUTOFF)
    assert "other" in live(workspace)["US0"]
    with (tmp_path / "views.csv").open("a") as views:
        views.write(f"US0,other,{CUTOFF_END - timedelta(hours=1)}\n")
    refresh_sources(workspace.project, workspace.store)
    publish(workspace.project, workspace.store, CUTOFF)
    assert live(workspace)["US0"] == ["hit JP"]
