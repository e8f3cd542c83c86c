"""Logs whose files lose rows."""

import random
import shutil
from datetime import date

import pytest

from recsys_dagster.evaluation.trial_store import trial_workspace
from recsys_dagster.sources.refresh import refresh_sources
from recsys_dagster.store.forgotten import mark_forgotten
from tests.sources.confirming import confirm

# Twenty users view one title on each of twenty days.
ROWS = [(f"u{user}", f"i{day}", day) for day in range(1, 21) for user in range(20)]
VIEWS = "select user_id, item_id, day(known_on) from views"


def write(site, rows, name="views.csv"):
    lines = (f"{user},{item},2024-01-{day:02} 10:00:{user[1:]:0>2},tv\n" for user, item, day in rows)
    site.write(name, "user,item,time,device\n" + "".join(lines))


def read(site, rows):
    write(site, rows)
    return site.read()["views"]


def holds(site, rows):
    return site.rows(VIEWS) == sorted(rows, key=str)


@pytest.mark.parametrize(
    "shard_of",
    [
        lambda row: int(row[0][1:]) % 4,
        lambda row: (row[2] - 1) // 5,
        lambda row: random.Random(str(row)).randrange(4),
    ],
    ids=["by user", "by day", "at random"],
)
def test_a_missing_shard_stops_the_run_until_it_is_confirmed_once(site, shard_of):
    (site.folder / "views.csv").unlink()
    for number, name in enumerate("abcd"):
        write(site, [row for row in ROWS if shard_of(row) == number], f"views-{name}.csv")
    site.read()
    (site.folder / "views-c.csv").unlink()
    message = site.refusal()
    assert "views-c.csv is missing" in message
    confirm(site, message)
    assert holds(site, [row for row in ROWS if shard_of(row) != 2])
    (site.folder / "views-d.csv").unlink()
    assert "views-d.csv is missing" in site.refusal()


@pytest.mark.parametrize("kind", ["time", "last_time"])
def test_a_cut_file_is_noticed_behind_new_rows_and_without_derived(site, kind):
    site.configure(views={"time": None} | {kind: "time"})
    read(site, ROWS)
    shutil.rmtree(site.workspace.store.derived)
    now = ROWS[:300] + [(user, f"new {item}", day) for user, item, day in ROWS[300:]]
    write(site, now)
    message = site.refusal()
    assert "views* has lost 100 of 380 rows" in message
    confirm(site, message)
    assert holds(site, now)


def test_a_store_without_an_archive_goes_by_its_table(site):
    read(site, ROWS)
    shutil.rmtree(site.workspace.store.records)
    write(site, ROWS[::2])
    assert "has lost" in site.refusal()
    read(site, ROWS[100:])
    shutil.rmtree(site.workspace.store.derived)
    assert holds(site, ROWS)


def test_small_losses_stay_seen_and_add_up(site):
    read(site, ROWS)
    assert "has lost 5 of" in read(site, ROWS[:-5]).notes[0]
    assert holds(site, ROWS)
    write(site, ROWS[:-10])
    assert "has lost 10 of" in site.refusal()
    confirm(site, read(site, ROWS[:-2]).notes[0])
    assert holds(site, ROWS[:-2])
    read(site, ROWS)
    assert holds(site, ROWS)


@pytest.mark.parametrize("kind", ["time", "last_time"])
def test_a_log_that_rolls_changes_no_earlier_day(site, kind):
    site.configure(views={"time": None} | {kind: "time"})
    stray = [("u0", "misdated", 1)]
    days = read(site, stray + ROWS[:200]).days
    for start in (50, 130, 200):
        about = read(site, stray + ROWS[start : start + 200])
    assert days.items() < about.days.items()
    shutil.rmtree(site.workspace.store.derived)
    assert holds(site, stray + ROWS)


def test_confirming_a_loss_keeps_the_days_that_rolled_away(site):
    read(site, ROWS)
    write(site, ROWS[110:300])
    confirm(site, site.refusal())
    assert holds(site, ROWS[:300])


def test_an_edit_of_settings_is_no_loss_and_keeps_what_had_rolled_away(site):
    read(site, ROWS)
    site.configure(timezone="Pacific/Honolulu")
    assert holds(site, ROWS)
    read(site, ROWS[100:])
    site.configure(views={"item": "device"})
    assert holds(site, ROWS[:120] + [(user, "tv", day) for user, _, day in ROWS[100:]])


def test_mapping_a_detail_hides_no_loss_and_its_edits_are_remembered(site):
    read(site, ROWS + ROWS[:1])
    site.configure(views={"device": "device"})
    write(site, ROWS[::2])
    assert "has lost" in site.refusal()
    read(site, ROWS + ROWS[:1])
    read(site, ROWS[200:])
    assert site.rows("select device, count(*) from views group by all") == [("tv", 401)]


def test_a_forgotten_user_is_no_loss_and_is_not_put_back(site):
    read(site, ROWS)
    mark_forgotten(site.workspace.store, "u7")
    others = [row for row in ROWS if row[0] != "u7"]
    read(site, others[95:])
    assert holds(site, others)


def test_a_trial_knows_the_days_that_rolled_away(site):
    read(site, ROWS)
    read(site, ROWS[100:])
    real = site.workspace
    site.configure(views={"device": "device"})
    with trial_workspace(site.workspace.project, real) as trial:
        assert refresh_sources(trial.project, trial.store)["views"].table.rows == len(ROWS)


def test_impressions_and_events_roll_and_are_guarded_too(site):
    arms = [{"name": name, "share": 0.5, "system": name} for name in ("popularity", "ranker")]
    events = {"path": "events.csv", "user": "user", "time": "time", "kind": "device", "starts": "tv"}
    site.configure(
        impressions={"path": "shown.csv", "user": "user", "item": "item", "time": "time", "position": "user"},
        publish={"path": "out"},
        experiment={"name": "x", "start": "2024-01-05", "arms": arms, "events": events},
    )
    for rows in (ROWS[:300], ROWS[100:]):
        write(site, rows, "shown.csv")
        write(site, rows, "events.csv")
        about = site.read()
    assert about["impressions"].rows == about["events"].rows == len(ROWS)
    write(site, ROWS[100::2], "events.csv")
    assert "recsys confirm events" in site.refusal()
    write(site, ROWS[100::2], "shown.csv")
    assert "recsys confirm impressions" in site.refusal()


@pytest.mark.parametrize("kept", [ROWS[1::2], []], ids=["half", "empty"])
def test_a_dump_of_views_that_lacks_rows_of_the_one_before_holds_up_its_days(site, kept):
    site.configure(views={"path": "dumps", "time": None, "last_time": "time"})
    write(site, ROWS[:300], "dumps/2024-01-15/all.csv")
    write(site, kept, "dumps/2024-01-20/all.csv")
    site.read(date(2024, 1, 15))
    assert "2024-01-20 is not whole, as it lacks" in site.refusal(date(2024, 1, 16))
    write(site, ROWS[20:], "dumps/2024-01-20/all.csv")
    assert site.read(date(2024, 1, 20))["views"].rows == len(ROWS)


def test_a_dump_of_views_that_is_dated_by_its_export_still_gives_the_day_that_is_ready(site):
    site.configure(ready_file="ready/{date}", views={"path": "dumps", "time": None, "last_time": "time"})
    write(site, ROWS[:300], "dumps/2024-01-16/all.csv")
    write(site, ROWS, "dumps/2024-01-21/all.csv")
    site.write("ready/2024-01-20", "")
    assert site.read(date(2024, 1, 20))["views"].rows == len(ROWS)
    assert "ready/2024-01-21" in site.refusal(date(2024, 1, 21))
