"""The whole loop, cut short, and its report against the logs that it wrote."""

import contextlib
import io
import shutil

import pandas as pd
import pytest

from recsys_dagster.cli.experiment_demo import START_DAY, run_experiment_demo
from recsys_dagster.onboarding.simulation.service import Service
from recsys_dagster.sources.refresh import confirm
from recsys_dagster.store.reading import open_cutoff
from recsys_dagster.workspace import open_workspace
from tests import services

SERVICE = Service(users=500, titles=60, views=3_000, days=START_DAY + 2)
START, LAST = SERVICE.date_of(START_DAY), SERVICE.date_of(SERVICE.days - 1)


@pytest.fixture(scope="module")
def demo(made_once):
    def fill(folder):
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            run_experiment_demo(folder, None, SERVICE)
        (folder / "printed.txt").write_text(printed.getvalue())

    return made_once("experiment-demo", fill)


def entries(folder):
    log = pd.read_parquet(folder / ".recsys/records/serving_log").dropna(subset="arm")
    log = log[log.cutoff < LAST]  # the last cutoff's lists are for the day after the logs
    return log.groupby("user_id").agg(
        arm=("arm", "first"), arms=("arm", "nunique"), entered=("served_from", "min")
    )


def confirm_loss(folder, source):
    workspace = open_workspace(folder / "project.toml")
    confirm(workspace.project, workspace.store, source)


def report(file):
    workspace = services.build(file, LAST, up_to=["experiment_report"])
    db, tables = open_cutoff(workspace.project, workspace.store, LAST, ["experiment_report"])
    with db:
        return db.sql("from experiment_report where segment = 'all'").df().set_index("metric"), tables[
            "experiment_report"
        ]


def test_the_demo_prints_a_verdict_and_says_that_it_is_simulated(demo):
    printed = (demo / "printed.txt").read_text()
    assert "Verdict on day 2: keep running" in printed
    assert "This data is simulated" in printed
    page = (open_workspace(demo / "project.toml").store.reports / str(LAST) / "index.html").read_text()
    assert "Keep running" in page
    assert "with an impression since the start" in page


def test_the_report_counts_every_assigned_user_from_their_first_list(demo):
    users, (found, _) = entries(demo), report(demo / "project.toml")
    assert (users.arms == 1).all()
    assert users.entered.nunique() == 2  # some joined on the second day
    figures = pd.read_parquet(demo / "figures").merge(users, on="user_id")
    figures = figures[figures.date >= figures.entered.dt.date]
    assert figures.user_id.nunique() < len(users) == found.users["starts"]
    # CUPED moves the arms' levels against each other, and leaves their overall mean alone.
    control = (users.arm == "control").mean()
    overall = control * found.control + (1 - control) * found.treated
    for metric in ("starts", "watch_time", "purchases"):
        assert overall[metric] == pytest.approx(figures[metric].sum() / len(users))
    assert overall["retention"] == pytest.approx(figures.user_id.nunique() / len(users))
    assert overall["reach"] == pytest.approx(figures.reached.sum() / figures.starts.sum(), abs=0.02)


@pytest.mark.parametrize(
    ("log", "counted"), [("views", "a view before"), ("impressions", "an impression since")]
)
def test_logs_that_lose_half_of_one_arm_stop_the_test(demo, tmp_path, log, counted):
    folder = shutil.copytree(demo, tmp_path / "copy")
    lost = entries(folder).query("arm == 'control'").index[::2]
    for file in (folder / log).iterdir():
        rows = pd.read_parquet(file)
        rows[~rows.user_id.isin(lost)].to_parquet(file, index=False)
    confirm_loss(folder, log)
    found, table = report(folder / "project.toml")
    assert set(found.verdict) == {"stop"}
    assert counted in table.problems["sample_ratio"]


def test_late_figures_and_edited_goals_are_told(demo, tmp_path):
    folder = shutil.copytree(demo, tmp_path / "copy")
    (folder / "figures" / f"{LAST}.parquet").unlink()
    confirm_loss(folder, "events")
    found, table = report(services.configure(folder / "project.toml", experiment={"primary": "views"}))
    assert set(found.day) == {1}
    notes = " ".join(table.notes)
    assert f"read through {START}, the last date in events" in notes
    assert "primary was starts" in notes


def test_impressions_of_shuffled_lists_are_recognised(demo):
    log = pd.read_parquet(demo / ".recsys/records/serving_log").query("order_probability < 1")
    shown = pd.read_parquet(demo / "impressions")
    log["day"], shown["day"] = log.served_from.dt.date, shown["at"].dt.date
    shuffled = len(shown.merge(log, on=["user_id", "item_id", "day"]))
    workspace = open_workspace(demo / "project.toml")
    db, tables = open_cutoff(workspace.project, workspace.store, LAST, ["exposure_estimates"])
    db.close()
    finding = tables["exposure_estimates"].finding
    counted = int(finding.split("; ")[-1].split()[0].replace(",", ""))
    assert 0.95 * shuffled < counted <= shuffled  # a few were viewed unprompted earlier that day
