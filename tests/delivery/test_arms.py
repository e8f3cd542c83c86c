import hashlib
import shutil
from datetime import UTC, datetime, timedelta

import duckdb
import numpy as np
import pytest
from scipy import stats

from recsys_dagster.delivery.publication import publish
from recsys_dagster.delivery.shuffling import shuffle_lists
from recsys_dagster.errors import UserError
from recsys_dagster.experiments.assignment import arm_of
from recsys_dagster.project.experiment import Experiment
from recsys_dagster.store.reading import open_cutoff
from recsys_dagster.store.serving_log import define_serving_log, publications
from recsys_dagster.workspace import open_workspace
from tests import services
from tests.pipeline.files import rewrite
from tests.services import CUTOFF, LAST_DAY

ARMS = [
    {"name": "it's <ours>", "share": 0.3, "path": "lists.csv"},
    {"name": "popular", "share": 0.2, "system": "popularity"},
    {"name": "ranker", "share": 0.3, "system": "ranker"},
]
EXPERIMENT = {"name": "o'test {x}", "start": LAST_DAY + timedelta(days=1), "arms": ARMS}
FILE_ARM = "arm = 'it''s <ours>'"


@pytest.fixture(scope="module")
def published(made_once):
    """The other system lists every series for all users but some, heedless of rules and histories."""

    def fill(folder):
        file = services.warehouse(folder)
        duckdb.sql(f"""
            copy (
                select profile_id as user_id, series_id as item_id, series_id::integer as rank
                from read_csv('{folder}/profiles.csv', all_varchar = true),
                    (select distinct series_id from '{folder}/item_information_table/*/*.parquet')
                where profile_id not like '%7'
            ) to '{folder}/lists.csv'""")
        sections = {
            "experiment": EXPERIMENT,
            "publish": {"path": "out"},
            "exposure": {"randomised_share": 0.2},
        }
        services.build(services.configure(file, **sections), LAST_DAY)

    return open_workspace(made_once("arms", fill) / "project.toml")


@pytest.fixture
def copied(published, tmp_path):
    return shutil.copytree(published.project.folder, tmp_path / "copy") / "project.toml"


def logged(workspace, sql):
    db, _ = open_cutoff(workspace.project, workspace.store, LAST_DAY)
    with db:
        define_serving_log(db, workspace.store)
        return db.execute(sql).fetchall()


def test_the_serving_log_holds_each_users_arm_by_the_documented_hash(published):
    rows = logged(
        published, "select distinct user_id, experiment, arm from serving_log where user_id is not null"
    )
    assert len(rows) == len({user for user, *_ in rows}) > 200
    for user, experiment, arm in rows:
        drawn = int.from_bytes(hashlib.sha256(f"o'test {{x}}:{user}".encode()).digest()[:4]) / 2**32
        expected = [*(one["name"] for one in ARMS), None][np.searchsorted([0.3, 0.5, 0.8], drawn, "right")]
        assert (experiment, arm) == (expected and EXPERIMENT["name"], expected)


def test_shares_hold_and_two_experiments_are_independent():
    first, second = (arm_of(Experiment.model_validate(EXPERIMENT | {"name": name})) for name in ("a", "b"))
    cells = (
        f"select count(*) from (select range::text as user_id from range(50000)) group by {first}, {second}"
    )
    counts = np.sort(duckdb.sql(cells).fetchnumpy()["count_star()"])
    shares = [0.3, 0.2, 0.3, 0.2]
    assert stats.chisquare(counts, np.sort(np.outer(shares, shares).ravel()) * 50_000).pvalue > 0.01


def test_a_file_arm_keeps_its_order_less_what_is_seen_or_barred(published):
    lists = dict(
        logged(
            published,
            f"""select user_id, list(series order by planned_rank) from serving_log
                where {FILE_ARM} and reason != 'Popular now' group by user_id""",
        )
    )
    assert len(lists) > 40
    assert all(len(titles) == 10 and titles == sorted(titles) for titles in lists.values())
    assert logged(published, "from serving_log join user_histories using (user_id, series)") == []
    assert logged(published, "from serving_log join ineligible_items using (item_id)") == []
    too_young = """from serving_log join eligible_items using (item_id) join listed_users using (user_id)
                   where coalesce(listed_users.age, 0) < eligible_items.min_age"""
    assert logged(published, too_young) == []


def test_users_that_the_file_lacks_get_popular_titles_and_are_counted(published):
    filled = f"select count(*) from serving_log where {FILE_ARM} and reason = 'Popular now' group by user_id"
    counts = logged(published, filled)
    assert set(counts) == {(10,)}
    db, tables = open_cutoff(published.project, published.store, LAST_DAY, ["arm_lists"])
    db.close()
    assert f"gives {len(counts)} no list" in " ".join(tables["arm_lists"].notes)


def test_the_ranker_arm_and_the_users_left_over_get_the_usual_lists(published):
    usual = """select arm, bool_and(reserve.series is not null and serving_log.score = reserve.score)
               from serving_log left join reserve using (user_id, series) where user_id is not null group by arm"""
    same = dict(logged(published, usual))
    assert same["ranker"] and same[None] and not same["it's <ours>"]


def test_shuffled_lists_are_logged_with_their_probability(published):
    lists = """select any_value(order_probability), list(rank order by rank), bool_or(rank != planned_rank)
               from serving_log where user_id is not null group by user_id having count(*) = 10"""
    rows = logged(published, lists)
    assert all(
        ranks == list(range(1, 11)) and chance == (0.1 if moved else 1) for chance, ranks, moved in rows
    )
    assert np.mean([moved for *_, moved in rows]) == pytest.approx(0.2, abs=0.08)


def test_the_logged_probability_is_true_and_the_draw_changes_daily(published):
    def shuffled(day):
        with duckdb.connect() as db:
            db.execute("""create table lists as
                          select u::text as user_id, r::text as series, r as rank, 1.0::double as order_probability,
                                 null::text as placed_by
                          from range(20000) users(u), range(1, 5) ranks(r)""")
            shuffle_lists(db, published.project, datetime(2025, 1, day, tzinfo=UTC))
            return db.sql("from lists where order_probability = 0.25").df()

    today, tomorrow = shuffled(1), shuffled(2)
    cells = today.groupby(["series", "rank"]).size()
    assert len(cells) == 16
    assert stats.chisquare(cells, ddof=6).pvalue > 0.001
    assert today.user_id.isin(tomorrow.user_id).mean() == pytest.approx(0.2, abs=0.03)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (
            {"arms": [ARMS[0] | {"share": 0.1}, *ARMS[1:]]},
            r"shares cannot change from \[0.3, 0.2, 0.3\] to \[0.1,",
        ),
        ({"arms": ARMS[::-1]}, "arms cannot change"),
        ({"start": LAST_DAY + timedelta(days=30)}, "start cannot change"),
        ({"name": "another"}, "built for another"),
    ],
)
def test_editing_a_running_experiment_publishes_nothing(copied, edit, message):
    workspace = open_workspace(services.configure(copied, experiment=edit))
    with pytest.raises(UserError, match=message):
        publish(workspace.project, workspace.store, LAST_DAY, by_hand=True)
    assert len(publications(workspace.store)) == 1


def test_a_run_refuses_edited_shares_too(copied):
    services.configure(copied, experiment={"arms": [ARMS[0] | {"share": 0.1}, *ARMS[1:]]})
    with pytest.raises(UserError, match="could not be compared"):
        services.build(copied, LAST_DAY, up_to=["experiment_report"])


def test_a_file_whose_ids_match_nothing_stops_the_run(copied):
    (copied.parent / "lists.csv").write_text("user_id,item_id,rank\nnobody,nothing,1\n")
    with pytest.raises(UserError, match="Do the IDs match"):
        services.build(copied, LAST_DAY, up_to=["arm_lists"])


def test_before_the_start_the_report_says_how_long_it_will_take(copied):
    services.configure(copied, experiment={"smallest_gain": 0.6})
    workspace = services.build(copied, CUTOFF, up_to=["experiment_report"])
    [(verdict, reason)] = services.rows(workspace, "select distinct verdict, reason from experiment_report")
    assert verdict == "keep running"
    assert "starts on 2025-04-12. Finding a gain of 60.0% in views is likely to take" in reason


def test_a_file_that_lacks_most_of_its_users_stops_the_run(copied):
    rewrite(copied.parent / "lists.csv", "from source where user_id like '%1'")
    with pytest.raises(UserError, match=r"lists.csv has no list for \d+ of the arm's"):
        services.build(copied, LAST_DAY)
