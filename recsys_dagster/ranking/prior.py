"""The score that the trees start from: a linear forecast of which candidate is viewed next."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from recsys_dagster.retrieval.pairs import Pairs

PENALTY = 0.01  # per group, on standardised weights
PRIOR_GROUPS = 1000  # penalised as if there were this many more, which tames a young log
NEWTON_STEPS = (0.5, 0.5, 1, 1, 1, 1)


@dataclass(frozen=True)
class Prior:
    """A conditional logit: a user's next view falls on a candidate in proportion to exp(score).

    It finds the mix of time scales that suits a log, so no half-life has to be chosen.
    """

    columns: list[int]
    means: list[float]
    """A missing value counts as the mean."""
    weights: list[float]

    @classmethod
    def fit(
        cls,
        values: np.ndarray,
        columns: list[int],
        groups: Pairs,
        labels: np.ndarray,
        group_weights: np.ndarray,
    ) -> Prior:
        x = values[columns]
        known = ~np.isnan(x)
        means = x.sum(axis=1, where=known, dtype=float) / np.maximum(known.sum(axis=1), 1)
        x -= means.astype(np.float32)[:, None]
        x[~known] = 0
        scales = np.maximum(np.sqrt(np.einsum("ij,ij->i", x, x) / x.shape[1]), 1e-3)
        x /= scales[:, None]

        row_weights = groups.spread(group_weights).astype(np.float32)
        target = (labels / groups.spread(groups.sum(labels))).astype(np.float32)
        penalty, weights = PENALTY * (group_weights.sum() + PRIOR_GROUPS), np.zeros(len(columns))
        for step in NEWTON_STEPS:
            odds = np.exp(np.clip(weights.astype(np.float32) @ x, -30, 30))
            chance = odds / groups.spread(np.add.reduceat(odds, groups.starts[:-1]))
            weighted = x * (chance * row_weights)
            expected = np.add.reduceat(weighted, groups.starts[:-1], axis=1)
            curvature = (
                weighted @ x.T - (expected / group_weights) @ expected.T + penalty * np.eye(len(columns))
            )
            slope = x @ ((target - chance) * row_weights) - penalty * weights
            weights += step * np.linalg.solve(curvature, slope)
        return cls(columns, means.tolist(), (weights / scales).tolist())

    def terms(self, values: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
        """Yield each of its features' columns, and what that adds to each row's score."""
        for column, mean, weight in zip(self.columns, self.means, self.weights, strict=True):
            term = (values[column] - mean) * weight
            term[np.isnan(term)] = 0
            yield column, term

    def score(self, values: np.ndarray) -> np.ndarray:
        total = np.zeros(values.shape[1], np.float32)
        for _, term in self.terms(values):
            total += term
        return total
