from datetime import UTC, date, datetime
from pathlib import Path

import pytest

from recsys_dagster.delivery.manifest import Manifest
from recsys_dagster.delivery.period import period_of
from recsys_dagster.delivery.status import staleness
from recsys_dagster.project import Project
from recsys_dagster.project.publish import Publish

PROJECT = Project.model_construct(
    file=Path("p.toml"), timezone="America/Sao_Paulo", publish=Publish(path="out")
)


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def test_lists_must_last_until_the_next_are_due_also_on_a_day_without_midnight():
    now = utc("2017-10-14 09:00")
    period = period_of(PROJECT, date(2017, 10, 13), None, now)
    # The 14th ends at 01:00 summer time, which is 03:00 UTC.
    assert (period.served_from, period.valid_until, period.replay) == (now, utc("2017-10-16 03:00"), False)


@pytest.mark.parametrize(("latest_was_replay", "replay"), [(None, True), (True, True), (False, False)])
def test_a_live_destination_keeps_todays_clock_however_old_its_data(latest_was_replay, replay):
    now = utc("2019-01-01 12:00")
    latest = None if latest_was_replay is None else Manifest.model_construct(replay=latest_was_replay)
    period = period_of(PROJECT, date(2017, 10, 13), latest, now)
    assert (period.replay, period.served_from) == (replay, utc("2017-10-14 03:00") if replay else now)


def test_lists_are_stale_once_the_next_cutoff_is_overdue_even_if_republished():
    latest = Manifest.model_construct(cutoff=date(2017, 6, 1), valid_until=utc("2017-06-09 03:00"))
    assert staleness(PROJECT, latest, utc("2017-06-04 02:59")) is None
    assert "2017-06-02 were due by 2017-06-04 00:00" in staleness(PROJECT, latest, utc("2017-06-04 03:01"))
    assert staleness(PROJECT, None, utc("2017-06-01")) == "Nothing is published."
