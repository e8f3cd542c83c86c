"""A quick subset of benchmarks/experiments.py."""

import numpy as np

from tests.experiments.experiment_trials import HARMED_SEGMENT, Scenario, Trial
from tests.experiments.exposure_trials import curve_error, exposure_trial


def outcomes(seeds=5, **scenario):
    return [Trial(Scenario(days=10, **scenario), seed).outcome() for seed in range(seeds)]


def test_a_a_tests_read_every_day_rarely_ship_and_their_intervals_cover():
    runs = outcomes(seeds=40, users=2_000)
    assert np.mean([run.ever_ship for run in runs]) <= 0.05
    assert np.mean([bool(run.worse_segments) for run in runs]) <= 0.05
    assert not any(run.broken_ratio for run in runs)
    assert np.mean([list(run.covered.values()) for run in runs], axis=0).min() >= 0.95


def test_a_planted_gain_is_shipped_and_covered():
    assert all(run.verdict == "ship" and run.covered["starts"] for run in outcomes(starts=0.15))


def test_more_starts_with_less_watch_time_is_stop():
    assert all(
        run.verdict == "stop" and not run.ever_ship for run in outcomes(starts=0.1, minutes_per_start=-0.25)
    )


def test_a_loss_in_one_segment_is_flagged_there_alone():
    assert all(
        run.worse_segments == {HARMED_SEGMENT} for run in outcomes(starts=0.2, starts_in_segment=-0.25)
    )


def test_lost_users_are_flagged_and_never_shipped():
    assert all(run.broken_ratio and not run.ever_ship for run in outcomes(starts=0.2, lost_users=0.2))


def test_the_corrected_estimate_is_closer_to_the_truth_and_orders_the_systems_rightly():
    for trial in (exposure_trial(seed) for seed in range(3)):
        for scores in trial.orders.values():
            assert abs(scores.corrected.value - scores.truth) < abs(scores.naive.value - scores.truth) / 3
        logged, better = trial.orders["logged"], trial.orders["better"]
        assert better.corrected.value > logged.corrected.value
        assert curve_error(trial.from_shuffled) < curve_error(trial.from_ordered) / 2
