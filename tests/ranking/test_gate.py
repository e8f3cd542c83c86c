"""The gate stops a broken ranker, and only a broken one."""

import html
from dataclasses import replace
from datetime import date, timedelta
from types import SimpleNamespace

import numpy as np
import pytest

from recsys_dagster.dataset.pairs import Pairs
from recsys_dagster.orchestration.launch import run_cutoff
from recsys_dagster.ranking import tuning
from recsys_dagster.ranking.examples import Examples
from recsys_dagster.ranking.features.base import Roles
from recsys_dagster.ranking.gate import JUDGED_WINDOWS, RANKER, judge_ranker
from recsys_dagster.ranking.ranker import Ranker
from recsys_dagster.ranking.replay import ndcg_of
from recsys_dagster.retrieval.simple_orders import POPULARITIES
from tests import services
from tests.engine import ranker_of
from tests.pipeline.files import rewrite

RIVAL, CANDIDATES = "popularity_h", 40
FIRST_FEATURE = SimpleNamespace(score=lambda values: values[0])


def examples(random, users, signal):
    """One positive a user, and features that each hold it with so much signal, under their own noise."""
    groups = Pairs.of_lengths(np.full(users, CANDIDATES), np.zeros(users * CANDIDATES, np.int32))
    labels = (groups.places == groups.spread(random.integers(CANDIDATES, size=users))).astype(np.float32)
    values = (np.outer(signal, labels) + random.normal(size=(len(signal), len(labels)))).astype(np.float32)
    ones, names = np.ones(users), [f"feature_{n}" for n in range(len(signal))]
    return Examples(
        names,
        values,
        labels,
        groups,
        ones,
        ones,
        (np.arange(users)[::-1] * JUDGED_WINDOWS // users).astype("datetime64[D]"),
    )


def verdict(ranker, window):
    """The rival orders by the second feature."""
    rival = ndcg_of(window.groups, window.values[1], window.labels, window.ideals)
    return judge_ranker(ranker, ranker, window, {RIVAL: rival}, RIVAL)


def shuffled(rows):
    order = np.lexsort((np.random.default_rng(0).random(len(rows.labels)), rows.groups.rows))
    return replace(rows, labels=rows.labels[order])


def test_a_trained_ranker_passes_and_one_trained_on_shuffled_labels_does_not():
    random, signal = np.random.default_rng(0), [1, 1.5, *[0] * 20]
    training, window = examples(random, 300, signal), examples(random, 300, signal)
    sound = verdict(Ranker.fit(training, Roles(training.features), trees=25, threads=1), window)
    assert (sound.passed, sound.served) == (True, RANKER) and sound.low > 0
    broken = verdict(Ranker.fit(shuffled(training), Roles(training.features), trees=25, threads=1), window)
    assert (broken.passed, broken.served) == (False, RIVAL)


def test_trees_never_read_an_impersonal_feature_and_a_trend_gets_about_half_its_weight():
    training = examples(np.random.default_rng(0), 2000, [1, 1, 1])
    personal, trait, trend = training.features
    ranker = Ranker.fit(training, Roles(training.features, [trait, trend], [trend]), trees=25, threads=1)
    assert [ranker.features[column] for column in ranker.columns] == [personal]
    assert np.array(ranker.prior.weights) / ranker.prior.weights[0] == pytest.approx([1, 1, 0.5], abs=0.1)


def test_constant_scores_are_stopped_even_when_the_rival_is_no_better():
    constant = SimpleNamespace(score=lambda values: np.ones(values.shape[1], np.float32))
    result = verdict(constant, examples(np.random.default_rng(0), 100, [0, 0]))
    assert (result.passed, result.served) == (False, RIVAL)
    assert "one score" in result.reason


@pytest.mark.parametrize(("lead", "least", "most"), [(-0.1, 0, 0.1), (0.05, 0.9, 1)])
def test_how_often_a_worse_and_a_better_ranker_are_served(lead, least, most):
    """Each window has 1,000 users with a standard error of 4.5%, and an accident of its own of 4% more."""
    random, users, served = np.random.default_rng(0), 1000 * JUDGED_WINDOWS, []
    window = examples(random, users, [1])
    ours = window.ndcg(window.values[0])
    for _ in range(200):
        accidents = np.repeat(random.normal(0, 0.04, JUDGED_WINDOWS), 1000)
        noise = random.normal(0, 0.045 * np.sqrt(1000), users)
        rival = ours / (1 + lead) + ours.mean() * (accidents + noise)
        served.append(judge_ranker(FIRST_FEATURE, FIRST_FEATURE, window, {RIVAL: rival}, RIVAL).passed)
    assert least <= np.mean(served) <= most


def test_noise_on_a_hundred_users_seldom_stops_a_ranker_as_good_as_its_rival():
    days = [verdict(FIRST_FEATURE, examples(np.random.default_rng(day), 100, [1, 1])) for day in range(60)]
    assert sum(day.difference < 0 for day in days) > 2 * sum(not day.passed for day in days)


def test_a_stopped_ranker_is_not_served_and_the_check_and_report_say_so(tmp_path, monkeypatch):
    monkeypatch.setattr(tuning, "FEWEST_USERS", 10**6)
    fit, trained_on = Ranker.fit, []

    def on_shuffled_labels(rows, *arguments):
        trained_on.append(rows.cutoffs.max().item())
        return fit(shuffled(rows), *arguments)

    monkeypatch.setattr(Ranker, "fit", on_shuffled_labels)
    file = services.event_log(tmp_path, users=1500, views=22_000)
    workspace = services.build(file, up_to=["user_histories"])
    run = run_cutoff(workspace, services.CUTOFF)

    gate = ranker_of(workspace).gate
    assert not gate.passed and "That is worse" in gate.reason
    (check,) = (check for check in run.get_asset_check_evaluations() if check.check_name == "promotion_gate")
    assert run.success and not check.passed
    report = (workspace.store.reports / str(services.CUTOFF) / "index.html").read_text()
    assert gate.reason in html.unescape(report)
    assert_lists_follow(workspace, gate.served)

    # The rehearsal's last window ends before the gate's begins, and the served ranker's by the cutoff.
    horizon = timedelta(days=workspace.project.horizon_days)
    ((judged,),) = services.rows(workspace, "select max(cutoff) from gate_rows")
    rehearsed, served = sorted(trained_on)
    assert rehearsed + horizon <= judged and max(served, judged) + horizon <= services.CUTOFF


def test_a_log_that_has_stopped_is_judged_on_its_last_windows(tmp_path):
    cutoff = services.LAST_DAY + timedelta(days=30)
    workspace = services.build(services.event_log(tmp_path, catalogue=False), cutoff, up_to=["ranker"])
    assert ranker_of(workspace, cutoff).gate.users > 100


def test_a_stray_early_view_leaves_empty_windows_that_do_no_harm(tmp_path):
    file, cutoff = services.event_log(tmp_path, catalogue=False), services.TINY.date_of(10)
    early = (
        "(select * replace (viewed_at - interval 60 day as viewed_at) from source order by viewed_at limit 1)"
    )
    rewrite(tmp_path / "views.parquet", f"from source union all {early}")
    assert ranker_of(services.build(file, cutoff, up_to=["ranker"]), cutoff).trained


def test_too_little_history_gives_a_simple_order_and_a_note(tmp_path):
    cutoff = services.TINY.date_of(2)
    workspace = services.build(services.event_log(tmp_path), cutoff, up_to=["recommendations"])
    ranker = ranker_of(workspace, cutoff)
    assert not ranker.trained
    assert any("too little history" in note for note in ranker.notes)
    assert_lists_follow(workspace, ranker.served, cutoff)


def assert_lists_follow(workspace, order: str, cutoff: date = services.CUTOFF):
    sql = f"""select score, "{order}" from reserve join titles using (series)"""
    if order not in POPULARITIES:
        sql = f"""select score, 1 / {order}_rank from reserve join candidates using (user_id, series)
                  where {order}_rank is not null"""
    scores, expected = zip(*services.rows(workspace, sql, cutoff), strict=True)
    assert scores == pytest.approx(expected)
    rising = "from reserve qualify score > lag(score) over (partition by user_id order by rank)"
    assert not services.rows(workspace, rising, cutoff)
