import shutil
from datetime import UTC, date, datetime, time, timedelta
from itertools import islice
from zoneinfo import ZoneInfo

import dagster as dg
import pytest
from dagster._utils.schedules import schedule_execution_time_iterator

from recsys_dagster.delivery import publication
from recsys_dagster.orchestration import run_lifetime
from recsys_dagster.orchestration.automation import CUTOFF_JOB
from recsys_dagster.orchestration.graph import build_definitions
from recsys_dagster.orchestration.instance import open_instance
from recsys_dagster.store.activity import working
from recsys_dagster.workspace import open_workspace
from tests import live_service, services
from tests.live_service import DAY, NEWER, OLDER, TODAY, YESTERDAY, add_dump, add_view, consume, reconfigured
from tests.orchestration.schedule import follow_schedule, switch_on, tick


def add_run(workspace, cutoff, status):
    job = build_definitions(workspace).resolve_job_def(CUTOFF_JOB)
    with open_instance(workspace.store) as instance:
        return instance.create_run_for_job(job, status=status, tags={"dagster/partition": str(cutoff)})


def test_it_waits_for_evidence_that_yesterday_is_whole(live):
    assert f"Waiting for evidence that {YESTERDAY} is whole" in tick(live)
    reconfigured(live, ready_file="ready-{date}")
    (live.project.folder / f"ready-{YESTERDAY}").touch()
    assert tick(live) == {YESTERDAY: "not built yet"}


def test_it_fills_gaps_newest_first_and_rescores_a_window_that_late_rows_fall_in(live):
    closing = YESTERDAY - 3 * DAY  # its window ends yesterday
    services.build(live.project.file, closing)
    for file in live.store.derived.glob(f"*/{OLDER}.duckdb"):
        file.unlink()
    add_view(live, TODAY - DAY, user="someone")
    add_dump(live)
    dumps = live.project.folder / "unique_viewed_series"
    max(dumps.iterdir()).rename(dumps / f"snapshot_date={TODAY}")
    due = tick(live)
    assert list(due)[:2] == [YESTERDAY, OLDER]
    assert due[closing] == "rows changed"


def test_a_window_that_closes_rebuilds_only_its_evaluation(live):
    closing = YESTERDAY - 3 * DAY
    services.build(reconfigured(live, complete_through=NEWER).project.file, closing)
    assert services.rows(live, "from metrics where metric = 'ndcg@10'", closing) == []
    assert tick(reconfigured(live, complete_through=YESTERDAY))[closing] == "window closed"

    lists = live.store.path("recommendations", closing).stat()
    services.build(live.project.file, closing)
    assert services.rows(live, "from metrics where metric = 'ndcg@10'", closing)
    assert live.store.path("recommendations", closing).stat().st_ino == lists.st_ino
    assert closing not in tick(live)


def test_a_project_that_has_just_gained_a_destination_publishes_at_once(live):
    for folder in (
        live.project.folder / "out",
        live.store.records / "publications",
        live.store.records / "serving_log",
    ):
        shutil.rmtree(folder)
    assert tick(live) == {NEWER: "nothing is published yet"}


def test_a_preview_changes_nothing_and_the_run_that_it_asks_for_prunes(live):
    def stored():
        files = (*live.store.derived.rglob("*"), *live.store.records.rglob("*"))
        return {file: file.stat().st_mtime_ns for file in files}

    old = live.store.path("candidates", TODAY - 10 * DAY)
    shutil.copyfile(live.store.path("candidates", OLDER), old)
    live, before = reconfigured(live, operations={"keep_days": 7}), stored()
    assert "Waiting" in tick(live)
    add_view(live, YESTERDAY)
    add_dump(live, "true as is_coming_soon")
    assert tick(live) == {NEWER: "the catalogue, the users or the settings changed"}
    assert stored() == before

    follow_schedule(live)
    assert not old.exists()
    assert "Waiting" in tick(live)


def test_a_schedule_that_is_on_archives_the_sources(live):
    archive = live.store.records / "archive_views"
    versions = len(list(archive.iterdir()))
    add_view(live, YESTERDAY)
    switch_on(live)
    tick(live)
    assert len(list(archive.iterdir())) == versions + 1


def test_it_repairs_a_damaged_set_and_fails_on_a_destination_that_is_gone(live):
    shard = next((live.project.folder / "out" / "sets" / consume(live)[0]["publication"]).glob("lists-*"))
    shard.write_bytes(shard.read_bytes()[::-1])
    assert shard.name in tick(live)[NEWER]
    follow_schedule(live)
    assert consume(live)[0]["cutoff"] == str(NEWER)

    shutil.rmtree(live.project.folder / "out")
    with pytest.raises(dg.DagsterError) as failure:
        tick(live)
    assert "Is it mounted?" in str(failure.value.__cause__)


def test_a_cutoff_whose_builds_keep_failing_is_still_renewed(live):
    for _ in range(2):
        add_run(live, NEWER, dg.DagsterRunStatus.FAILURE)
    add_dump(live, "true as is_coming_soon")
    assert tick(live) == {NEWER: "the catalogue, the users or the settings changed"}


def test_late_rows_rebuild_only_the_cutoffs_that_they_touch(live):
    add_view(live, NEWER)
    assert tick(live) == {NEWER: "rows changed"}


def test_it_republishes_when_the_catalogue_changes_or_the_lists_near_their_end(live, monkeypatch):
    class TomorrowNight(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.combine(TODAY + DAY, time(23), UTC)

    with monkeypatch.context() as patch:
        patch.setattr(publication, "datetime", TomorrowNight)
        assert tick(live) == {NEWER: "the published lists are about to expire"}
        (live.project.folder / "impressions.parquet").rename(live.project.folder / "away")
        assert tick(live) == {NEWER: "the published lists are about to expire"}
    with pytest.raises(dg.DagsterError) as failure:
        tick(live)
    assert "impressions.parquet" in str(failure.value.__cause__)
    (live.project.folder / "away").rename(live.project.folder / "impressions.parquet")
    add_dump(live, "true as is_coming_soon")
    assert tick(live) == {NEWER: "the catalogue, the users or the settings changed"}


def test_a_running_cutoff_is_not_started_again_and_a_failing_one_is_given_pauses(live):
    add_run(live, OLDER, dg.DagsterRunStatus.FAILURE)
    assert tick(live) == {OLDER: "its last run failed"}
    add_run(live, OLDER, dg.DagsterRunStatus.FAILURE)
    add_view(live, NEWER)
    add_run(live, NEWER, dg.DagsterRunStatus.STARTED)
    assert tick(live) == f"Running, or pausing after a failure: {NEWER}, {OLDER}."


def test_a_killed_run_is_closed_and_a_living_one_is_not(live, monkeypatch):
    monkeypatch.setattr(run_lifetime, "QUIET_SECONDS", 0)
    killed, living = (add_run(live, cutoff, dg.DagsterRunStatus.STARTED) for cutoff in (OLDER, NEWER))
    with open_instance(live.store) as instance, working(live.store, living.run_id):
        assert run_lifetime.close_killed_runs(instance, live.store) == 1
        assert instance.get_run_by_id(killed.run_id).is_failure
        assert not instance.get_run_by_id(living.run_id).is_finished


def test_sao_paulos_day_without_a_midnight_is_one_day(tmp_path):
    file = live_service.write(tmp_path, start=date(2017, 10, 5))
    workspace = open_workspace(services.configure(file, timezone="America/Sao_Paulo"))
    zone = ZoneInfo("America/Sao_Paulo")
    first_instant = datetime(2017, 10, 15, 3, tzinfo=UTC)  # 01:00 there
    instants = [first_instant + timedelta(hours=hours) for hours in (-0.1, 0, 22.9, 23)]
    asked = [[cutoff.day for cutoff in tick(workspace, instant.astimezone(zone))] for instant in instants]
    assert asked == [[13], [14], [14], [15]]

    schedule = build_definitions(workspace).resolve_schedule_def("daily")
    ticks = schedule_execution_time_iterator(
        first_instant.timestamp() - 600, schedule.cron_schedule, schedule.execution_timezone
    )
    assert [f"{instant:%d %H:%M}" for instant in islice(ticks, 3)] == ["14 23:50", "15 01:00", "15 01:10"]
