import numpy as np
import pytest

from recsys_dagster.statistics.intervals import mean_interval, paired_interval


def sparse_scores(random, users, hit_rates):
    """Two systems shaped like NDCG: mostly zero, and alike for one user. Each mean is rate / 2."""
    ease = random.random(users)
    return [(ease < rate) * random.random(users) for rate in hit_rates]


@pytest.mark.parametrize(("users", "trials"), [(100, 1000), (5000, 300)])
def test_95_percent_intervals_cover_the_truth_about_that_often(users, trials):
    random = np.random.default_rng(users)
    found = [paired_interval(*sparse_scores(random, users, (0.3, 0.2))) for _ in range(trials)]
    covered = np.mean([interval.low <= 0.05 <= interval.high for interval in found])
    assert covered == pytest.approx(0.95, abs=2.5 * np.sqrt(0.95 * 0.05 / trials))


def test_the_order_of_users_changes_nothing():
    values = np.random.default_rng(0).random(3000)
    assert mean_interval(values) == mean_interval(values[::-1])


def test_a_user_counted_at_five_cutoffs_is_not_five_users():
    values = np.random.default_rng(0).random(200)
    once = mean_interval(values)
    repeated = mean_interval(np.tile(values, 5), user=np.tile(np.arange(200), 5))
    assert repeated.users == 200
    assert repeated.high - repeated.low == pytest.approx(once.high - once.low, rel=0.15)


def test_one_user_proves_nothing_and_unscored_users_are_left_out():
    assert mean_interval([0.4, np.nan]) == (0.4, -np.inf, np.inf, 1)
    assert mean_interval([]).users == 0
