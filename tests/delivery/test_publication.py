import threading
from datetime import UTC, date, datetime, timedelta

import dagster as dg
import pytest

from recsys_dagster.delivery import destination, lists, publication, shards
from recsys_dagster.delivery.destination import Destination
from recsys_dagster.delivery.publication import publish
from recsys_dagster.errors import UserError
from recsys_dagster.orchestration.automation import CUTOFF_JOB
from recsys_dagster.orchestration.graph import build_definitions
from recsys_dagster.sources.refresh import refresh_sources
from recsys_dagster.store import connect
from recsys_dagster.store.serving_log import define_serving_log, last_delivered_cutoff, publications
from tests import live_service, services
from tests.live_service import (
    NEWER,
    OLDER,
    PERSON,
    YESTERDAY,
    add_dump,
    command,
    consume,
    lists_of,
    most_listed,
    published,
    reconfigured,
    series_in,
)


def logged(workspace, sql):
    with connect(workspace.project) as db:
        define_serving_log(db, workspace.store)
        return db.execute(sql).fetchall()


def test_a_run_publishes_every_users_list_and_a_default_one(live):
    manifest, rows = consume(live)
    users = {user for (user,) in services.rows(live, "select user_id from recommendations", NEWER)}
    assert set(lists_of(rows)) == {*users, None}
    assert (manifest["cutoff"], manifest["users"], manifest["replay"]) == (str(NEWER), len(users), False)
    assert [row["rank"] for row in rows if row.get("user_id") == PERSON] == [1, 2, 3, 4, 5]


def test_the_serving_log_holds_what_was_published_with_its_features(live):
    manifest, rows = consume(live)
    this = f"from serving_log where publication = '{manifest['publication']}'"
    expected = {(row.get("user_id"), row["rank"], row["item_id"], manifest["model_id"]) for row in rows}
    assert set(logged(live, f"select user_id, rank, item_id, model_id {this}")) == expected
    features = "select * exclude (user_id, series) from listed_features limit 0"
    names = [name for name, *_ in services.rows(live, f"describe {features}", NEWER)]
    known = " or ".join(f'"{name}" is not null' for name in names)
    assert logged(live, f"select bool_and({known}) {this} and user_id is not null") == [(True,)]
    assert [entry["cutoff"] for entry in publications(live.store)] == [OLDER, NEWER]


@pytest.mark.parametrize(
    "change",
    [
        {"changes": "is_blacklist or series_id = '{}' as is_blacklist"},
        {"where": "series_id != '{}'"},
        {"changes": "if(series_id = '{}', now() + interval 23 hour, publish_end_at) as publish_end_at"},
    ],
    ids=["blacklisted", "withdrawn", "expires before the next lists"],
)
def test_a_title_that_may_no_longer_be_shown_is_replaced_from_the_reserve(live, change):
    title, before = most_listed(live), published(live)
    recommended = services.rows(live, "from recommendations order by all", NEWER)
    add_dump(live, **{key: sql.format(title) for key, sql in change.items()})

    assert command(live, "publish").exit_code == 0
    for user, items in published(live).items():
        kept = [item for item in before[user] if item[0] != title]
        assert items[: len(kept)] == kept
        assert len(items) == len(before[user])
    assert title not in series_in(live)
    assert services.rows(live, "from recommendations order by all", NEWER) == recommended

    assert command(live, "publish", "--cutoff", OLDER).exit_code == 0
    assert consume(live)[0]["cutoff"] == str(OLDER)
    assert title not in series_in(live)


def test_a_series_whose_subscription_ends_goes_on_for_rent(live):
    both = "select series from eligible_items group by 1 having count(*) = 2"
    renters = "select user_id from users where len(offers) = 2"
    [(user, title)] = services.rows(
        live,
        f"select user_id, series_id from recommendations where series_id in ({both}) "
        f"and user_id in ({renters}) order by rank, user_id limit 1",
        NEWER,
    )
    ends = f"case when series_id != '{title}' then publish_end_at when service_type = 'SVOD' then now() end"
    add_dump(live, f"{ends} as publish_end_at")
    command(live, "publish")
    assert (title, "TVOD") in published(live)[user]


def test_the_newest_user_rows_apply(live):
    renter = next(user for user, items in published(live).items() if "TVOD" in dict(items).values())
    profiles = live.project.folder / "profiles.csv"
    profiles.write_text(profiles.read_text().replace("SVOD|TVOD", "SVOD"))
    command(live, "publish")
    assert {offer for _, offer in published(live)[renter]} == {"SVOD"}


def test_a_title_can_be_blocked_in_the_project_file(live):
    title = most_listed(live)
    result = command(reconfigured(live, publish={"blocked": [title, "a-typo"]}), "publish")
    assert title not in series_in(live)
    assert "'a-typo'" in result.output
    assert f"'{title}'" not in result.output


def test_a_title_can_be_blocked_while_an_export_is_broken(live):
    title = most_listed(live)
    reconfigured(live, publish={"blocked": [title]})
    (live.project.folder / "profiles.csv").unlink()
    assert "--as-last-read" in command(live, "publish").output
    assert title in series_in(live)
    assert command(live, "publish", "--as-last-read").exit_code == 0
    assert title not in series_in(live)


def test_the_asset_materialised_alone_reads_the_newest_catalogue(live):
    title = most_listed(live)
    add_dump(live, where=f"series_id != '{title}'")
    job = build_definitions(live).resolve_job_def(CUTOFF_JOB)
    job.execute_in_process(partition_key=str(NEWER), asset_selection=[dg.AssetKey("publication")])
    assert title not in series_in(live)


def test_runs_neither_move_latest_backwards_nor_undo_a_rollback(live):
    assert "Not published" in publish(live.project, live.store, OLDER).notes[0]
    assert consume(live)[0]["cutoff"] == str(NEWER)
    command(live, "publish", "--cutoff", OLDER)
    assert "rolled back" in publish(live.project, live.store, NEWER).notes[0]
    assert (consume(live)[0]["cutoff"], last_delivered_cutoff(live.store)) == (str(OLDER), NEWER)
    command(live, "publish", "--cutoff", NEWER)
    assert consume(live)[0]["cutoff"] == str(NEWER)


def test_unchanged_lists_are_not_published_twice(live):
    assert "up to date" in command(live, "publish").output
    assert len(publications(live.store)) == 2


def test_when_most_or_all_titles_are_banned_the_lists_shrink_and_say_so(live):
    users = consume(live)[0]["users"]
    add_dump(live, "service_type = 'SVOD' or is_blacklist as is_blacklist")
    assert f"WARNING: The lists that these replace covered {users} users" in command(live, "publish").output
    assert {offer for items in published(live).values() for _, offer in items} == {"TVOD"}

    add_dump(live, "true as is_blacklist")
    result = command(live, "run", "--cutoff", YESTERDAY)
    assert (result.exit_code, consume(live)[0]["cutoff"], published(live)) == (0, str(YESTERDAY), {})
    status = command(live, "status")
    assert status.exit_code == 1
    assert "Nobody has a list" in result.output
    assert "Nobody has a list" in status.output


def test_status_fails_while_a_blocked_or_flagged_title_is_in_force(live):
    title = most_listed(live)
    assert "rows are blocked" in command(reconfigured(live, publish={"blocked": [title]}), "status").stderr
    add_dump(live, f"series_id = '{title}' as is_blacklist")
    refresh_sources(live.project, live.store)
    assert "break flagged" in command(reconfigured(live, publish={"blocked": None}), "status").stderr
    command(live, "publish")
    assert command(live, "status").exit_code == 0


def test_a_cutoff_for_far_fewer_users_is_refused_but_keeps_no_banned_title_in_force(live, monkeypatch):
    def few_of_the_older(db, project):
        is_older = db.execute("select max(known_on) from views").fetchall() == [(OLDER,)]
        return lists.list_figures(db, project) | ({"users": 1} if is_older else {})

    monkeypatch.setattr(publication, "list_figures", few_of_the_older)
    before, title = consume(live), most_listed(live)
    refused = command(live, "publish", "--cutoff", OLDER)
    assert (refused.exit_code, consume(live)) == (1, before)
    assert "enough_users" in refused.output

    add_dump(live, f"series_id = '{title}' as is_blacklist")
    assert command(live, "publish", "--cutoff", OLDER).exit_code == 1
    assert (consume(live)[0]["cutoff"], title in series_in(live)) == (str(NEWER), False)
    assert command(live, "publish", "--cutoff", OLDER, "--allow-fewer-users").exit_code == 0


def test_a_fault_in_the_filter_is_stopped_by_the_independent_check(live, monkeypatch):
    before, real = consume(live), lists.define_item_rules

    def faulty(db, project, today, *arguments):
        real(db, project, YESTERDAY, *arguments)

    monkeypatch.setattr(lists, "define_item_rules", faulty)
    add_dump(live, f"series_id = '{most_listed(live)}' as is_blacklist")
    refused = command(live, "publish")
    assert (refused.exit_code, consume(live)) == (1, before)
    assert "break flagged" in refused.output


@pytest.mark.parametrize("pointer_moved", [False, True])
def test_a_crash_around_the_switch_leaves_the_log_true(live, monkeypatch, pointer_moved):
    real = Destination.point_at

    def crash(self, manifest):
        if pointer_moved:
            real(self, manifest)
        raise SystemError

    with monkeypatch.context() as patch, pytest.raises(SystemError):
        patch.setattr(Destination, "point_at", crash)
        publish(live.project, live.store, OLDER, by_hand=True)
    command(live, "publish")
    served = [OLDER, NEWER, OLDER] if pointer_moved else [OLDER, NEWER]
    assert [entry["cutoff"] for entry in publications(live.store)] == served
    assert len(list((live.store.records / "serving_log").iterdir())) == len(served)
    assert len(list(live.store.records.glob("never_served/*"))) == 3 - len(served)


def test_a_polling_consumer_always_sees_a_whole_set_and_old_sets_go(live, monkeypatch):
    monkeypatch.setattr(shards, "KEYS_PER_SHARD", 30)
    monkeypatch.setattr(destination, "KEPT_SETS", 4)
    sets = live.project.folder / "out" / "sets"
    (sets / "someone-elses").mkdir()
    (sets / "20200101T000000000000Z_2020-01-01").mkdir()  # as a killed run leaves it
    seen, done = [], threading.Event()

    def poll():
        while not done.wait(0.005):
            try:
                seen.append(consume(live)[0]["cutoff"])
            except Exception as error:
                seen.append(error)

    consumer = threading.Thread(target=poll)
    consumer.start()
    try:
        for cutoff in (OLDER, NEWER) * 2:
            publish(live.project, live.store, cutoff, by_hand=True)
    finally:
        done.set()
        consumer.join()
    assert set(seen) == {str(OLDER), str(NEWER)}
    assert len(consume(live)[0]["shards"]) == 3
    assert len(list(sets.iterdir())) == 4 + 1
    assert (sets / "someone-elses").exists()


def test_historical_data_is_replayed_at_its_own_last_day(tmp_path):
    start = live_service.TODAY - timedelta(days=3000)
    last_day = start + timedelta(days=live_service.DAYS - 1)
    workspace = services.build(live_service.write(tmp_path, start=start), last_day, up_to=["publication"])
    manifest, rows = consume(workspace)
    assert manifest["replay"]
    assert datetime.fromisoformat(manifest["served_from"]) == workspace.project.end_of(last_day)
    assert datetime.fromisoformat(manifest["valid_until"]) < datetime.now(UTC)
    assert len(lists_of(rows)[PERSON]) == 5


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"publish": None}, r"no \[publish\] section"),
        ({"publish": {"path": "nowhere://me:secret@lists"}}, r"path nowhere://lists: .*Protocol not known"),
        ({"publish": {"path": "profiles.csv"}}, r"Cannot use \[publish\] path .*profiles.csv"),
    ],
)
def test_a_destination_that_cannot_be_used_is_named(live, keys, message):
    changed = reconfigured(live, **keys)
    with pytest.raises(UserError, match=message):
        publish(changed.project, changed.store, NEWER)


def test_another_projects_destination_is_refused(live):
    with pytest.raises(UserError, match="holds the lists of"):
        publish(live.project.model_copy(update={"name": "another"}), live.store, NEWER)


def test_a_view_that_only_the_newest_catalogue_ties_to_its_series_counts_as_seen(tmp_path):
    def dump(day, episodes):
        return "".join(f"{day},{episode},{episode[0]}\n" for episode in episodes)

    known = dump("2025-03-01", ["a1", "b1", "c1"]) + dump("2025-03-03", ["a1", "a2", "b1", "c1"])
    (tmp_path / "items.csv").write_text(f"dump,episode,show\n{known}")
    (tmp_path / "views.csv").write_text("user,episode,at\nfan,a2,2025-03-02\nother,b1,2025-03-02\n")
    (tmp_path / "project.toml").write_text("""
        name = "episodes"
        first_cutoff = 2025-03-01
        views = { path = "views.csv", user = "user", item = "episode", time = "at" }
        items = { path = "items.csv", key = "episode", series = "show", snapshot = "dump" }
        publish = { path = "out" }""")
    workspace = services.build(tmp_path / "project.toml", date(2025, 3, 2), up_to=["publication"])
    listed = {(row.get("user_id"), row["item_id"]) for row in consume(workspace)[1]}
    assert {item for user, item in listed if user == "fan"} == {"b1", "c1"}
    assert ("other", "a1") in listed
