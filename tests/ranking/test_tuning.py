"""Tuning finds what a log rewards, from closed windows alone, and does not search again every day."""

import shutil
from datetime import date, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from recsys_dagster.errors import UserError
from recsys_dagster.project import load_project
from recsys_dagster.ranking import tuning
from recsys_dagster.ranking.route_search import RouteSearch
from recsys_dagster.retrieval.routes import routes_of
from recsys_dagster.retrieval.tuned import Tuned, Tuning
from recsys_dagster.workspace import open_workspace
from tests import services
from tests.engine import about

START, TUNED, CUTOFF = date(2025, 1, 1), date(2025, 1, 9), date(2025, 1, 11)
PROJECT = f"""
name = "chain"
first_cutoff = {START}
horizon_days = 1
[views]
path = "views.parquet"
user = "user"
item = "item"
time = "day"
[items]
path = "items.parquet"
key = "item"
people = "maker"
"""


def write(folder, last_day=CUTOFF):
    """Each day a user views the title after their last one, or else one at random. Makers say nothing."""
    folder.mkdir(exist_ok=True)
    random, days, users, titles = np.random.default_rng(0), (CUTOFF - START).days + 1, 400, 300
    steps = np.where(random.random((days, users)) < 0.6, 1, random.integers(titles, size=(days, users)))
    views = pa.table(
        {
            "user": np.tile(np.arange(users), days),
            "item": (steps.cumsum(axis=0) + random.integers(titles, size=users)).ravel() % titles,
            "day": np.repeat(np.datetime64(START) + np.arange(days).astype("m8[D]"), users),
        }
    )
    pq.write_table(views[: users * ((last_day - START).days + 1)], folder / "views.parquet")
    makers = [f"maker {number}" for number in random.integers(40, size=titles)]
    pq.write_table(pa.table({"item": np.arange(titles), "maker": makers}), folder / "items.parquet")
    (folder / "project.toml").write_text(PROJECT)
    return folder / "project.toml"


@pytest.fixture(scope="module")
def chain(made_once):
    return open_workspace(
        made_once("chain", lambda folder: services.build(write(folder), CUTOFF)) / "project.toml"
    )


def tuning_of(workspace, cutoff=CUTOFF):
    return about(workspace, "tuning", cutoff).read_as(Tuning)


def test_a_route_that_earns_nothing_is_never_fitted_and_the_report_says_so(chain):
    chosen = tuning_of(chain)
    assert chosen.through == TUNED
    assert "people" in chosen.routes.unused and chosen.routes.depths["next"] > 0
    assert services.rows(chain, "select arg_max(route, gain) from tuning", CUTOFF) == [("next",)]
    fitted = {route for (route,) in services.rows(chain, "select route from models", CUTOFF)}
    assert "next" in fitted and not fitted & set(chosen.routes.unused)
    assert services.rows(chain, "from ranker where feature like '%people_a%inity'", CUTOFF) == []
    assert "unused" in (chain.store.reports / str(CUTOFF) / "index.html").read_text()


def test_the_next_day_searches_nothing(chain, tmp_path, monkeypatch):
    file = shutil.copytree(chain.project.folder, tmp_path / "copy") / "project.toml"
    monkeypatch.delattr(tuning, "_search")
    day = CUTOFF - timedelta(days=1)
    assert tuning_of(services.build(file, day, up_to=["tuning"]), day).routes == tuning_of(chain).routes


def test_later_rows_and_the_threads_change_nothing(chain, tmp_path):
    file = services.configure(write(tmp_path, last_day=TUNED), runtime={"threads": 1})
    early = services.build(file, TUNED, up_to=["tuning"])
    assert services.rows(early, "from tuning", TUNED) == services.rows(chain, "from tuning", CUTOFF)
    assert tuning_of(early, TUNED).ndcg_by_trees == tuning_of(chain).ndcg_by_trees != {}


def test_what_the_project_file_fixes_is_not_searched_and_wins(tmp_path):
    fixed = {"routes": {"people": 7}, "settings": {"ease": {"ridge": 3}}}
    project = load_project(services.configure(write(tmp_path), retrieval=fixed))
    search = RouteSearch(project)
    assert "people" not in search.open
    assert {key for name, key, _ in search.variants.values() if name == "ease"} == {"half_life", "titles"}
    routes = routes_of(project, Tuned(settings={"ease": {"ridge": 9, "titles": 50}}))
    [ease] = (route for route in routes if route.name == "ease")
    assert (ease.settings.ridge, ease.settings.titles) == (3, 50)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"eas": {"ridge": 3}}, "no route 'eas'.*ease"),
        ({"ease": {"rigde": 3}}, "ease.rigde.*ridge, half_life"),
    ],
)
def test_a_misspelt_setting_is_named(tmp_path, settings, message):
    with pytest.raises(UserError, match=message):
        routes_of(load_project(services.configure(write(tmp_path), retrieval={"settings": settings})))


def test_more_trees_must_earn_their_place():
    random = np.random.default_rng(0)
    noise = {count: random.normal(0, 0.1, 2000) for count in tuning.TREES}
    level = {count: values - values.mean() + 0.0001 * np.log(count) for count, values in noise.items()}
    assert tuning.fewest_trees(level) == 1
    assert (
        tuning.fewest_trees({count: values + 0.02 * (count >= 50) for count, values in level.items()}) == 50
    )
