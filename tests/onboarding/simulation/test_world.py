"""The truth that the simulator exposes is the one that its logs follow."""

import numpy as np
import pyarrow as pa
import pytest

from recsys_dagster.onboarding.simulation.activity import daily_logs
from recsys_dagster.onboarding.simulation.world import LIFT_AT_EVEN_ODDS, UNPLAYABLE, World, examination
from tests.services import TINY

WORLD, DAY, DRAWS = World(TINY), 20, 100_000
TITLES = np.arange(TINY.titles)


@pytest.mark.parametrize("viewer", [0, 1, 2])
def test_choices_follow_affinity(viewer):
    chosen = WORLD.choose(np.full(DRAWS, viewer), DAY, np.random.default_rng(0))
    affinity = WORLD.affinity(np.array([viewer]), TITLES, DAY)
    chance = LIFT_AT_EVEN_ODDS * affinity / (1 - affinity) / TINY.titles
    assert np.bincount(chosen, minlength=TINY.titles) / DRAWS == pytest.approx(chance, abs=0.005)


def test_viewers_differ_in_taste():
    affinity = WORLD.affinity(np.arange(TINY.users)[:, None], TITLES, DAY)
    assert len(set(affinity.argmax(axis=1))) > 20


@pytest.mark.parametrize("position", [1, 4, 10])
def test_a_shown_title_is_viewed_when_examined_and_liked(position):
    random = np.random.default_rng(position)
    viewers = random.integers(TINY.users, size=DRAWS)
    titles = WORLD.choose(viewers, DAY, random)
    viewed = WORLD.respond(viewers, titles, np.full(DRAWS, position), DAY, random)
    liked = WORLD.affinity(viewers, titles, DAY) * (WORLD.offer(viewers, titles, DAY) != UNPLAYABLE)
    assert viewed.sum() / liked.sum() == pytest.approx(examination(np.array(position)), rel=0.06)


def test_the_log_has_its_size_and_releases_fade():
    days = [views for views, _ in daily_logs(WORLD, impressions=False)]
    assert len(pa.concat_tables(days)) == pytest.approx(TINY.views, rel=0.15)

    released = dict(zip(WORLD.titles.ids.to_pylist(), WORLD.titles.released, strict=True))
    early = {series for series, day in released.items() if 0 <= day < 14}
    ages = [
        day - released[series]
        for day, views in enumerate(days)
        for series in views["series_id"].to_pylist()
        if series in early
    ]
    weeks = np.bincount(np.array(ages) // 7)
    assert weeks[0] > 2 * weeks[3] > 0
