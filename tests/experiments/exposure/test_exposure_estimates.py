import shutil
from datetime import date

import numpy as np
import pandas as pd
import pytest

from recsys_dagster.dataset.showings import define_showings
from recsys_dagster.experiments.exposure.report import ExposureEstimates
from recsys_dagster.onboarding.simulation.world import examination
from recsys_dagster.ranking.exposure_weights import view_weights
from recsys_dagster.sources.refresh import refresh_sources
from recsys_dagster.store.reading import open_cutoff
from recsys_dagster.workspace import open_workspace
from tests import services
from tests.services import CUTOFF

IMPRESSIONS = {"path": "shown.parquet", "user": "user_id", "item": "item_id", "time": "at"}
PLACED = IMPRESSIONS | {"position": "position", "surface": "surface"}


def sources_of(file, cutoff):
    workspace = open_workspace(file)
    refresh_sources(workspace.project, workspace.store)
    db, _ = open_cutoff(workspace.project, workspace.store, cutoff, ["views", "impressions"])
    return db, workspace.project, workspace.store


def estimates(workspace, cutoff=CUTOFF):
    db, tables = open_cutoff(workspace.project, workspace.store, cutoff, ["exposure_estimates"])
    with db:
        return db.sql("from exposure_estimates").df(), tables["exposure_estimates"].read_as(ExposureEstimates)


def test_which_impression_a_view_is_credited_to(tmp_path):
    file = services.configure(services.event_log(tmp_path, catalogue=False), impressions=PLACED)
    cases = {  # the times of impressions, that of the first view, and the outcome of each impression that counts
        "the last before it": (["01 09:00", "01 10:00", "01 11:00"], "01 10:30", [False, True]),
        "past midnight": (["01 23:50"], "02 00:10", [True]),
        "days later": (["01 09:00"], "03 09:00", [False]),
        "already seen": (["02 09:00"], "01 09:00", []),
        "a view with no time": (["01 20:00", "02 08:00"], "01 12:00", [True]),
        "a repeated row": (["01 09:00", "01 09:00"], "01 09:30", [True]),
        "viewed after the cutoff": (["28 23:50"], "29 00:10", [False]),
    }
    shown = [(name, "x", f"2025-03-{at}", 0, "home") for name, (times, *_) in cases.items() for at in times]
    views = [(name, "x", f"2025-03-{at}", "tv") for name, (_, at, _) in cases.items()]
    pd.DataFrame(shown, columns=["user_id", "item_id", "at", "position", "surface"]).to_parquet(
        tmp_path / "shown.parquet"
    )
    pd.DataFrame(views, columns=["user_id", "item_id", "viewed_at", "device"]).to_parquet(
        tmp_path / "views.parquet"
    )
    db, project, store = sources_of(file, date(2025, 4, 1))
    define_showings(db, project, store, CUTOFF)
    found = db.sql("select user_id, list(viewed order by shown_at) from showings group by all").fetchall()
    assert dict(found) == {name: outcomes for name, (*_, outcomes) in cases.items() if outcomes}
    assert db.sql("select distinct position from showings").fetchall() == [(1,)]


@pytest.fixture(scope="module")
def logged(made_once):
    """After the cutoff, each user is shown every title. Half of the titles are liked. `home` puts those first."""

    def fill(folder):
        file = services.event_log(folder, catalogue=False, users=600, titles=100)
        past = pd.read_parquet(folder / "views.parquet")
        random, users = np.random.default_rng(0), past.user_id.unique()
        shown = pd.merge(pd.DataFrame({"user_id": users}), past[["item_id"]].drop_duplicates(), how="cross")
        shown["liked"] = shown.item_id.isin(past.item_id.value_counts().index[:50])
        shown["surface"] = np.where(shown.user_id.isin(users[::2]), "explore", "home")
        order = random.random(len(shown)) - shown.liked * (shown.surface == "home")
        place = order.groupby(shown.user_id).rank(pct=True)
        shown["position"] = np.ceil(5 * place).astype(int)
        shown["at"] = pd.Timestamp("2025-03-30 09:00", tz="UTC")
        viewed = shown[shown.liked & (random.random(len(shown)) < examination(shown.position))]
        shown.to_parquet(folder / "shown.parquet")
        later = viewed[["user_id", "item_id"]].assign(viewed_at=viewed["at"] + pd.Timedelta(minutes=1))
        pd.concat([past, later]).to_parquet(folder / "views.parquet", index=False)
        services.configure(file, impressions=PLACED, exposure={"shuffled_surfaces": "explore"})
        services.build(file, up_to=["exposure_estimates"])

    return made_once("exposure", fill) / "project.toml"


def test_the_curve_comes_from_shuffled_lists_alone(logged):
    _, about = estimates(open_workspace(logged))
    assert about.identified
    assert about.curve.examination == pytest.approx(examination(np.arange(1, 6)), abs=0.04)


def test_the_estimates_match_a_plain_calculation(logged):
    workspace = open_workspace(logged)
    found, about = estimates(workspace)
    plain = """
        select position, rank from impressions
        join (select user_id, item_id, min(viewed_at) as viewed_at from views group by all) using (user_id, item_id)
        semi join listed_users using (user_id)
        left join recommendations using (user_id, item_id)
        where viewed_at >= shown_at and viewed_at::date = shown_at::date"""
    db, _ = open_cutoff(workspace.project, workspace.store, CUTOFF, ["user_histories", "recommendations"])
    for name in ("views", "impressions"):
        db.execute(
            f"attach '{workspace.store.path(name)}' as {name}_ (read_only); create view {name} as from {name}_.{name}"
        )
    views = db.sql(plain).df()
    weight = 1 / np.array(about.curve.examination)[views.position - 1]
    served = found.query("system == 'served' and metric == 'recall@10'").set_index("estimator")
    assert served.value["naive"] == pytest.approx(views["rank"].notna().mean())
    assert served.value["corrected"] == pytest.approx(np.average(views["rank"].notna(), weights=weight))
    assert served.effective_views["corrected"] < served.effective_views["naive"] == len(views)
    assert set(found.system) == {"served", "ranker", "popularity"}
    assert (found.shown_in_window > 0.95).all()


def test_training_weights_use_no_row_after_their_cutoff(logged):
    db, project, store = sources_of(logged, services.LAST_DAY)
    project = project.model_copy(
        update={"exposure": project.exposure.model_copy(update={"weigh_training": True})}
    )
    db.execute("create temp view listed_users as select distinct user_id, user_id as user_code from views")
    assert view_weights(db, project, store, CUTOFF) is None
    weights = np.unique(view_weights(db, project, store, services.LAST_DAY)["extra"]) + 1
    assert weights == pytest.approx(1 / examination(np.arange(1, 6)), rel=0.12)


def test_training_weighs_each_positive_by_its_position_when_asked(logged, tmp_path):
    file = shutil.copytree(logged.parent, tmp_path / "copy") / "project.toml"
    cutoff = date(2025, 4, 4)  # the first whose training windows hold the impressions
    workspace = services.build(
        services.configure(file, exposure={"weigh_training": True}), cutoff, up_to=["training_set"]
    )
    by_position = f"""
        select list(distinct weight) from training_set join impressions using (user_id, series)
        join (select user_id, series, min(viewed_at) as viewed_at from views group by all) using (user_id, series)
        where label = 1 and cutoff = '{CUTOFF}' and viewed_at = shown_at + interval 1 minute
        group by position order by position"""
    weights = [weight for [[weight]] in services.rows(workspace, by_position, cutoff)]
    assert weights == pytest.approx(1 / examination(np.arange(1, 6)), rel=0.12)
    assert services.rows(workspace, "select distinct weight from training_set where label = 0", cutoff) == [
        (1,)
    ]


@pytest.mark.parametrize(
    ("impressions", "estimators", "finding"),
    [
        ({}, {"naive", "outer bound"}, "cannot be told from the relevance"),
        ({"position": None}, {"naive"}, "no positions"),
    ],
)
def test_a_log_that_cannot_identify_the_curve_says_why(logged, tmp_path, impressions, estimators, finding):
    file = shutil.copytree(logged.parent, tmp_path / "copy") / "project.toml"
    services.configure(file, exposure=None, impressions=impressions)
    found, about = estimates(services.build(file, up_to=["exposure_estimates"]))
    assert set(found.estimator) == estimators
    assert finding in about.finding
    assert not about.identified


def test_a_real_log_without_positions_says_so_and_goes_on(shared_data, tmp_path):
    cutoff = date(2023, 2, 28)
    workspace = services.build(shared_data / "exposures" / "project.toml", cutoff, tmp_path)
    assert (
        "The impressions have no positions"
        in (workspace.store.reports / str(cutoff) / "index.html").read_text()
    )
