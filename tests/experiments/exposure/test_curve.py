import numpy as np
import pytest

from recsys_dagster.experiments.exposure.estimates import self_normalised
from recsys_dagster.statistics.examination import FLAT, Curve, fit_curve


def fit(*rows):
    """Each row is a surface, a position, impressions and views."""
    return fit_curve(*np.array(rows, dtype=int).reshape(-1, 4).T)


def test_surfaces_of_different_length_and_appeal_do_not_bend_the_curve():
    short_and_liked = [(0, 1, 1000, 800), (0, 2, 1000, 400)]
    long_and_dull = [(1, 1, 1000, 100), (1, 2, 1000, 50), (1, 3, 1000, 25)]
    assert fit(*short_and_liked, *long_and_dull).examination == pytest.approx([1, 0.5, 0.25])


def test_a_position_that_was_never_shown_lies_between_its_neighbours():
    assert fit((0, 1, 500, 100), (0, 3, 500, 50)).examination == pytest.approx([1, 0.75, 0.5])


def test_a_position_without_a_view_is_still_in_doubt():
    low, high = fit((0, 1, 500, 100), (0, 2, 10, 0)).bounds()
    assert low[1] < 0.01 and high[1] > 0.5


@pytest.mark.parametrize(
    "rows",
    [[], [(0, 1, 500, 49), (0, 2, 500, 20)], [(0, 1, 500, 100)], [(0, 1, 500, 100), (1, 2, 500, 100)]],
    ids=["nothing", "few views", "one position", "no surface has both"],
)
def test_counts_that_cannot_give_a_curve(rows):
    assert fit(*rows) is None


def test_clipping_and_the_effective_sample_size():
    views = {"user": np.arange(3), "position": np.array([1, 1, 2]), "credit": np.array([0, 0, 1])}
    steep = Curve(np.array([1, 0.01]), np.array([[1, 0.01]]))
    clipped = self_normalised(**views, curve=steep, max_weight=4)
    assert (clipped.value, clipped.effective_views) == pytest.approx((4 / 6, 36 / 18))
    naive = self_normalised(**views, curve=FLAT, max_weight=4)
    assert (naive.value, naive.effective_views) == pytest.approx((1 / 3, 3))


def test_doubt_about_the_curve_widens_the_interval():
    position = np.arange(10_000) % 2 + 1
    curves = [fit((0, 1, 10 * views, views), (0, 2, 10 * views, views // 2)) for views in (50, 50_000)]
    rough, exact = (self_normalised(np.arange(10_000), position, position - 1, curve, 10) for curve in curves)
    assert rough.value == pytest.approx(exact.value)
    assert rough.high - rough.low > 5 * (exact.high - exact.low)
