"""The collaborative models against their definitions, and the bounds on their work."""

import numpy as np
import pytest
from scipy.sparse import random_array

from recsys_dagster.models import co_views
from recsys_dagster.models.ease import Ease, EaseSettings


@pytest.mark.parametrize("at_once", [20, 10**6])
def test_the_strongest_links_are_those_of_the_whole_product(monkeypatch, at_once):
    monkeypatch.setattr(co_views, "PAIRS_AT_ONCE", at_once)
    sources, targets = (random_array((60, 25), density=0.2, rng=seed, format="csr") for seed in (0, 1))
    whole = (sources.T @ targets).toarray()
    expected = np.where(whole >= np.sort(whole)[:, [-4]], whole, 0) * (1 - np.eye(25))
    assert co_views.strongest(sources, targets, 3).toarray() == pytest.approx(expected)
    assert co_views.degrees(sources, targets) == pytest.approx(whole.sum(axis=1) - whole.diagonal())


def test_a_large_log_is_cut_to_the_users_who_were_active_last(dataset, monkeypatch):
    monkeypatch.setattr(co_views, "MAX_VIEWS", 500)
    users, chosen = dataset.users, co_views.recent_viewers(dataset).users
    assert 400 < len(chosen.titles) <= 500
    left_out = np.setdiff1d(np.flatnonzero(users.lengths > 1), chosen.codes)
    assert chosen.ages[chosen.starts[:-1]].max() <= users.ages[users.starts[left_out]].min()


def test_ease_regresses_each_title_on_all_the_others(dataset):
    model, batch = (
        Ease.fit(dataset, EaseSettings(half_life=np.inf, ridge=2)),
        co_views.recent_viewers(dataset),
    )
    weights = batch.history.spread(batch.users.lengths**-0.25) * batch.strengths
    views = batch.history.matrix(weights, len(dataset.titles)).toarray()[:, model.head]
    others, penalty = views[:, 1:], 2 * (views**2).sum(axis=0).mean()
    solved = np.linalg.solve(others.T @ others + penalty * np.eye(others.shape[1]), others.T @ views[:, 0])
    ours = model.weights[1:, 0].astype(float)
    assert ours / ours.max() == pytest.approx(solved / solved.max(), abs=2e-3)
    assert not model.weights.diagonal().any()
