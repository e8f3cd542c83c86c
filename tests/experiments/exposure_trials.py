"""Logs whose truth is known, scored by the product's naive and corrected estimates."""

from typing import NamedTuple

import numpy as np

from recsys_dagster.experiments.exposure.estimates import Estimate, credits, self_normalised
from recsys_dagster.onboarding.simulation.service import Service
from recsys_dagster.onboarding.simulation.world import UNPLAYABLE, World, examination
from recsys_dagster.project.experiment import Exposure
from recsys_dagster.statistics.examination import FLAT, Curve, fit_curve

DAY, SHOWN, K = 30, 10, 3
METRIC = f"recall@{K}"


class Scores(NamedTuple):
    """One order's recall@3 of the shown titles that viewers would have viewed had they looked."""

    truth: float
    naive: Estimate
    corrected: Estimate


class ExposureTrial(NamedTuple):
    orders: dict[str, Scores]
    from_shuffled: Curve
    from_ordered: Curve
    """What the ordinary lists alone would suggest."""


def curve_error(curve: Curve) -> float:
    """Return the mean distance of a fitted curve from the simulator's."""
    return float(np.abs(curve.examination - examination(np.arange(1, SHOWN + 1))).mean())


def exposure_trial(seed: int, users: int = 20_000, shuffled_share: float = 0.1) -> ExposureTrial:
    """Log one list per user under a fair guess at relevance, and score that order and a better one."""
    world = World(Service(seed=seed, users=users))
    random = world.service.random("exposure")
    viewers = np.repeat(np.arange(users), SHOWN)
    titles = world.choose(viewers, DAY, random)
    relevance = world.affinity(viewers, titles, DAY) * (world.offer(viewers, titles, DAY) != UNPLAYABLE)

    def ranks(noise: float | np.ndarray) -> np.ndarray:
        guess = relevance + noise * random.normal(size=len(viewers))
        return (-guess).reshape(users, SHOWN).argsort().argsort().ravel() + 1

    orders = {"logged": ranks(noise=0.3), "better": ranks(noise=0.1)}
    shuffled = (random.random(users) < shuffled_share)[viewers]
    position = np.where(shuffled, ranks(noise=1e9), orders["logged"])
    viewed = world.respond(viewers, titles, position, DAY, random)

    def fit(rows: np.ndarray) -> Curve:
        counts = (np.bincount(position[rows], values)[1:] for values in (None, viewed[rows]))
        curve = fit_curve(np.zeros(SHOWN, int), np.arange(1, SHOWN + 1), *counts)
        if curve is None:
            raise ValueError("too few users to fit the curve")
        return curve

    curve = fit(shuffled)

    def score(rank: np.ndarray) -> Scores:
        credit = credits(rank, K)[METRIC]
        naive, corrected = (
            self_normalised(viewers[viewed], position[viewed], credit[viewed], assumed, Exposure().max_weight)
            for assumed in (FLAT, curve)
        )
        return Scores(float(np.average(credit, weights=relevance)), naive, corrected)

    return ExposureTrial({name: score(rank) for name, rank in orders.items()}, curve, fit(~shuffled))
