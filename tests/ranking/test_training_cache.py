"""Earlier cutoffs' training rows are kept until something that they depend on changes."""

import shutil
from datetime import date, timedelta

import pytest

from recsys_dagster.ranking.training_cache import ROWS
from recsys_dagster.workspace import open_workspace
from tests import services
from tests.pipeline.files import copy_project, rewrite

TODAY = services.TINY.date_of(16)
TOMORROW = TODAY + timedelta(days=1)
HORIZON = timedelta(days=services.TINY.horizon_days)
JUDGED = 7  # cutoffs keep all their rows for the gate. A day later, the oldest of them is thinned.


@pytest.fixture
def workspace(made_once, tmp_path):
    def fill(folder):
        services.build(services.event_log(folder), TODAY, up_to=["training_set"])

    return open_workspace(
        shutil.copytree(made_once("training-cache", fill), tmp_path / "used") / "project.toml"
    )


def stamps(workspace):
    files = (workspace.store.derived / ROWS).glob("*.parquet")
    return {date.fromisoformat(file.stem): file.stat().st_mtime_ns for file in files}


def training_rows(project_file):
    workspace = services.build(project_file, TOMORROW, up_to=["training_set"])
    return services.rows(workspace, "select t::text from training_set t", TOMORROW)


def test_the_next_day_replays_only_its_new_cutoff_and_a_damaged_file(workspace):
    damaged = min(stamps(workspace))
    (workspace.store.derived / ROWS / f"{damaged}.parquet").write_text("cut short")
    before = stamps(workspace)
    training_rows(workspace.project.file)
    replayed = {day for day, stamp in stamps(workspace).items() if stamp != before.get(day)}
    replayed -= {sorted(before)[-JUDGED]}
    assert len(before) > JUDGED
    assert {damaged} <= replayed <= {damaged, TOMORROW - HORIZON}


def test_late_rows_replay_the_cutoffs_that_they_touch_and_the_result_is_an_empty_stores(workspace, tmp_path):
    before, late = stamps(workspace), TODAY - timedelta(days=3)
    rewrite(
        workspace.project.folder / "views.parquet",
        f"""from source union all by name
            select distinct user_id, (select min(item_id) from source) as item_id,
                '{late} 12:00'::timestamptz as viewed_at
            from source""",
    )
    used = training_rows(workspace.project.file)
    after = stamps(workspace)
    replayed = {day for day in before if after[day] != before[day]} - {sorted(before)[-JUDGED]}
    assert set() != replayed == {day for day in before if day + HORIZON >= late} != set(before)
    assert used == training_rows(copy_project(workspace.project.file, tmp_path / "empty")) != []
