from datetime import date, timedelta

import duckdb
import pytest

from recsys_dagster.delivery.silence import quiet_days_allowed
from recsys_dagster.workspace import open_workspace
from tests import live_service
from tests.live_service import (
    DAY,
    DAYS,
    TODAY,
    YESTERDAY,
    add_view,
    command,
    consume,
    most_listed,
    reconfigured,
    series_in,
)


@pytest.mark.parametrize(
    ("silent", "allowed"),
    [((), 1), (range(20, 30), 1), ((10, 30), 3), ([day for day in range(60) if day % 7 > 4], 5)],
    ids=["busy", "busy, with one outage", "an odd quiet day", "closed at weekends"],
)
def test_a_log_may_be_quiet_for_as_long_as_it_usually_is(silent, allowed):
    days = [date(2025, 1, 1) + timedelta(day) for day in range(60) if day not in silent]
    assert quiet_days_allowed(days) == allowed


def test_two_quiet_days_are_normal_in_fiction(shared_data):
    days = duckdb.sql(
        f"select distinct viewed_at::date from '{shared_data}/fiction/views.parquet'"
    ).fetchall()
    assert quiet_days_allowed([day for (day,) in days]) >= 2


def test_a_dead_export_publishes_no_new_cutoff_but_the_lists_in_force_can_be_renewed(tmp_path):
    last_day = TODAY - 3 * DAY
    dead = open_workspace(live_service.write(tmp_path, start=last_day - (DAYS - 1) * DAY))
    for arguments in (["run", "--cutoff", YESTERDAY], ["publish"], ["status"]):
        refused = command(dead, *arguments)
        assert refused.exit_code == 1
        assert f"{dead.project.views.path} ends on {last_day}" in refused.stderr
    assert not (tmp_path / "out").exists()

    assert command(dead, "run", "--cutoff", last_day).exit_code == 0
    title = most_listed(dead)
    reconfigured(dead, publish={"blocked": [title]})
    assert command(dead, "publish", "--cutoff", YESTERDAY).exit_code == 1
    assert (consume(dead)[0]["cutoff"], title in series_in(dead)) == (str(last_day), False)
    assert command(dead, "publish").exit_code == 0

    add_view(dead, YESTERDAY, "back-again")
    assert "built again" in command(dead, "publish", "--cutoff", YESTERDAY).output
    assert "back-again" in live_service.published(dead)
