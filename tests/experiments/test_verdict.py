import numpy as np
import pytest
from pydantic import ValidationError

from recsys_dagster.experiments.analysis import read_experiment
from recsys_dagster.experiments.duration import plan
from recsys_dagster.experiments.metrics import Participants
from recsys_dagster.experiments.verdict import decide
from recsys_dagster.project.experiment import Experiment

USERS = 3000
EVENTS = {name: name for name in ("path", "user", "time", "starts", "watch_time", "drop_offs")}


def experiment(arms=2, **keys):
    arms = [{"name": "abc"[arm], "share": 1 / arms, "system": "ranker"} for arm in range(arms)]
    usual = {"primary": "starts", "guardrails": {"watch_time": 0.05}, "events": EVENTS}
    return Experiment.model_validate({"name": "test", "start": "2025-01-01", "arms": arms} | usual | keys)


def verdict(test, *effects, day=7, sizes=None, **more):
    """Every arm holds the same users, so that an effect is exactly what is planted. The interval is about 3%."""
    base = np.random.default_rng(0).gamma(10, size=USERS)
    sizes, effects = sizes or [USERS] * len(test.arms), [{}, *effects]
    during = {
        name: np.concatenate(
            [base[:size] * effect.get(name, 1) for size, effect in zip(sizes, effects, strict=True)]
        )
        for name in ("views", "starts", "watch_time", "drop_offs", "retained")
    }
    before = {name: 0 * values for name, values in during.items()}
    users = Participants(np.repeat(np.arange(len(sizes)), sizes), during, before, **more)
    return decide(test, read_experiment(test, users, day))


@pytest.mark.parametrize(
    ("effect", "day", "word", "reason"),
    [
        ({"starts": 1.1}, 7, "ship", "every guardrail holds"),
        ({"starts": 1.1}, 6, "keep running", "whole week"),
        ({"starts": 1.1, "watch_time": 0.99}, 7, "ship", "starts +10.0%"),
        ({"starts": 1.1, "watch_time": 0.96}, 7, "keep running", "in doubt: watch_time -4.0%"),
        ({"starts": 1.1, "watch_time": 0.94}, 1, "stop", "breaks a guardrail: watch_time -6.0%"),
        ({"starts": 1.01}, 7, "keep running", "no clear gain"),
        ({"starts": 0.99}, 7, "stop", "gains less than 2.0%"),
        ({"starts": 0.9}, 1, "stop", "worse than the control"),
    ],
)
def test_verdicts(effect, day, word, reason):
    found = verdict(experiment(), effect, day=day)
    assert found.word == word
    assert reason in found.reason


@pytest.mark.parametrize(("factor", "word"), [(0.8, "ship"), (1.2, "stop")])
def test_less_drop_off_is_better(factor, word):
    assert verdict(experiment(primary="drop_off"), {"drop_offs": factor}).word == word
    guarded = experiment(guardrails={"drop_off": 0.05})
    assert verdict(guarded, {"starts": 1.1, "drop_offs": 1.1 * factor}).word == word


def test_a_broken_sample_ratio_is_never_ship():
    found = verdict(experiment(), {"starts": 1.5}, sizes=[USERS, 2500])
    assert found.word == "stop"
    assert "b has 2,500 of an expected 2,750" in found.reason
    shown = {"shown a list": np.arange(2 * USERS) >= 600}
    assert "of the users shown a list" in verdict(experiment(), {"starts": 1.5}, present=shown).reason


def test_the_best_arm_that_keeps_its_guardrails_ships():
    found = verdict(experiment(arms=3), {"starts": 1.5, "watch_time": 0.8}, {"starts": 1.1})
    assert found.word == "ship"
    assert found.reason.startswith("Arm c is better")
    assert "Arm b breaks a guardrail" in found.reason


def test_the_plan_agrees_with_the_textbook_for_independent_days():
    random = np.random.default_rng(0)
    earlier, later = ({"starts": random.poisson(14, 20_000)} for _ in range(2))  # one start a day
    [found] = plan(experiment(guardrails={}, smallest_gain=0.015), earlier, later, period=14)
    # Error after d days: sqrt(4 / (20,000 d)). At day 16 it takes 3.35 + 0.84 of them.
    assert found.days == pytest.approx(16, abs=1)
    assert found.within_four_weeks == pytest.approx((3.54 + 0.84) * np.sqrt(4 / 20_000 / 28), rel=0.03)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"primary": "purchases"}, "purchases needs purchases in"),
        ({"events": None}, "starts needs starts in"),
        ({"primary": "watch_time"}, "cannot also be a guardrail"),
        ({"arms": [{"name": name, "share": 0.6, "system": "ranker"} for name in "ab"]}, "add up to 1.2"),
        ({"arms": [{"name": "a", "share": 0.5, "system": "ranker"}] * 2}, "same name"),
        ({"arms": [{"name": name, "share": 0.5} for name in "ab"]}, "exactly one of"),
    ],
)
def test_an_inconsistent_experiment_is_refused(keys, message):
    with pytest.raises(ValidationError, match=message):
        Experiment.model_validate(experiment().model_dump() | keys)
