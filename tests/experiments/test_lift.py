import numpy as np
import pytest
from scipy import stats

from recsys_dagster.experiments.daily_reading import critical_value, error_for_day
from recsys_dagster.experiments.lift import Totals, lift
from recsys_dagster.experiments.sample_ratio import sample_ratios

USERS = 4000
TREATED = np.arange(USERS) % 2 == 1


def per_user(values):
    return Totals(np.asarray(values, dtype=float), np.ones(len(values)))


NO_PAST = per_user(np.zeros(USERS))


def test_the_errors_of_all_days_add_up_to_alpha_and_no_more():
    assert 0.04999 < error_for_day(0.05, np.arange(1, 10**6)).sum() < 0.05


def test_without_a_past_the_interval_leaves_zero_where_a_t_test_does():
    control = np.random.default_rng(0).gamma(4, size=USERS // 2)
    margin = critical_value(0.05, 7, USERS // 2 - 1) * np.sqrt(2) * stats.sem(control)
    found = lift(per_user(np.repeat(control, 2) + margin * TREATED), NO_PAST, TREATED, 7, 0.05)
    assert found.low == pytest.approx(0, abs=1e-4)
    assert found.change == pytest.approx(margin / control.mean())
    assert found.variance_removed == 0


def test_cuped_removes_the_squared_correlation_and_a_chance_imbalance():
    random = np.random.default_rng(0)
    before = random.normal(10, size=USERS) + 0.5 * TREATED  # by bad luck, the arm was heavier already
    during = before + random.normal(size=USERS)
    plain, adjusted = (lift(per_user(during), past, TREATED, 7, 0.05) for past in (NO_PAST, per_user(before)))
    assert adjusted.variance_removed == pytest.approx(0.5, abs=0.03)
    assert plain.low > 0
    assert adjusted.low < 0 < adjusted.high


def test_the_delta_method_matches_the_jackknife_over_users_and_not_the_binomial_over_events():
    random = np.random.default_rng(0)
    starts = random.poisson(20 * random.lognormal(size=USERS))
    reached = random.binomial(starts, random.beta(1, 1, USERS))
    ratio, pulls = Totals(reached, starts).linearised()
    left_out = (reached.sum() - reached) / (starts.sum() - starts)
    assert stats.sem(pulls) == pytest.approx(np.sqrt((USERS - 1) * left_out.var()), rel=0.03)
    assert stats.sem(pulls) > 3 * np.sqrt(ratio * (1 - ratio) / starts.sum())


def test_a_rare_event_in_a_small_arm_is_not_called_a_loss():
    treated = np.arange(USERS) < 400
    purchases = np.zeros(USERS)
    purchases[:25], purchases[400:700], purchases[700:730] = 1, 1, 20  # the small arm drew no big spender
    assert stats.ttest_ind(purchases[treated], purchases[~treated], equal_var=False).pvalue < 1e-5
    assert lift(per_user(purchases), NO_PAST, treated, 7, 0.05).high > 0


@pytest.mark.parametrize("values", [np.zeros(USERS), np.arange(USERS) < 40])
def test_too_few_contributors_give_no_bounds(values):
    found = lift(per_user(values), NO_PAST, TREATED, 7, 0.05)
    assert (found.low, found.high) == (-np.inf, np.inf)


def test_an_arm_that_falls_to_nothing_is_a_clear_loss_and_a_control_that_does_a_clear_gain():
    values = np.random.default_rng(0).poisson(3, USERS)
    assert lift(per_user(values * ~TREATED), NO_PAST, TREATED, 1, 0.05).high < -0.9
    assert lift(per_user(values * TREATED), NO_PAST, TREATED, 1, 0.05).low > 1


def test_the_sample_ratio_is_the_beta_binomial_likelihood_ratio():
    [check] = sample_ratios({"assigned": [450, 550]}, [0.1, 0.1])
    assert check.p_value == pytest.approx(
        stats.binom.pmf(450, 1000, 0.5) / stats.betabinom.pmf(450, 1000, 50, 50)
    )
    assert (check.expected, check.broken) == ([500, 500], False)


def test_a_sound_sample_ratio_that_is_read_as_users_arrive_is_rarely_flagged():
    arrivals = np.random.default_rng(0).multinomial(200, [0.9, 0.1], size=(500, 30)).cumsum(axis=1)
    flagged = [any(sample_ratios({"": users}, [0.9, 0.1])[0].broken for users in days) for days in arrivals]
    assert np.mean(flagged) <= 0.01


@pytest.mark.parametrize(
    ("users", "broken"), [([4500, 4500, 1000], False), ([4500, 4500, 800], True), ([0, 0, 0], False)]
)
def test_a_short_arm_among_three_is_found(users, broken):
    assert sample_ratios({"assigned": users}, [0.45, 0.45, 0.1])[0].broken == broken
