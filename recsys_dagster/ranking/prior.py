"""The score that the trees start from: a linear forecast of which titles will be viewed next."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from recsys_dagster.retrieval.pairs import Pairs

PENALTY = 1.0


@dataclass(frozen=True)
class Prior:
    """A conditional logit: a user's next view falls on a candidate in proportion to exp(score)."""

    columns: list[int]
    weights: list[float]

    @classmethod
    def fit(cls, values: np.ndarray, columns: list[int], groups: Pairs, labels: np.ndarray) -> Prior:
        x = values[columns].astype(np.float64)
        target = labels / groups.spread(groups.sum(labels))
        weights = np.zeros(len(columns))
        for _ in range(8):
            odds = np.exp(weights @ x)
            chance = odds / groups.spread(groups.sum(odds))
            means = np.add.reduceat(x * chance, groups.starts[:-1], axis=1)
            curvature = (x * chance) @ x.T - means @ means.T + PENALTY * np.eye(len(columns))
            weights += 0.7 * np.linalg.solve(curvature, x @ (target - chance) - PENALTY * weights)
        return cls(columns, weights.tolist())

    def score(self, values: np.ndarray) -> np.ndarray:
        total = np.zeros(values.shape[1], np.float32)
        for column, weight in zip(self.columns, self.weights, strict=True):
            total += np.float32(weight) * values[column]
        return total
