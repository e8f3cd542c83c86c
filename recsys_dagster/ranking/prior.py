"""The score that the trees start from: a linear forecast of which candidate is viewed next."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from recsys_dagster.dataset.pairs import Pairs
from recsys_dagster.ranking.examples import Examples

PENALTY = 0.003  # per group, on standardised weights
PRIOR_GROUPS = 1000  # penalised as if there were this many more, which tames a young log
TOP = 20  # a positive that the fit puts this far down counts half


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
    def fit(cls, examples: Examples, columns: list[int]) -> Prior:
        x = examples.values[columns]
        known = ~np.isnan(x)
        means = x.sum(axis=1, where=known, dtype=float) / np.maximum(known.sum(axis=1), 1)
        x -= means.astype(np.float32)[:, None]
        x[~known] = 0
        scales = np.maximum(np.sqrt(np.einsum("ij,ij->i", x, x) / x.shape[1]), 1e-3)
        x /= scales[:, None]

        penalty = PENALTY * (len(examples) + PRIOR_GROUPS)
        groups, weights = examples.groups, np.zeros(len(columns), np.float32)
        credit = examples.labels * groups.spread(examples.weights / groups.sum(examples.labels))
        for step in (0.5, 0.5, 1):
            weights += step * _newton_step(x, weights, groups, credit, penalty)
        # Only the top of a list is seen, so the fit goes on with the positives that could get there.
        for _ in range(3):
            places = np.empty(len(groups))
            places[groups.best(weights @ x, len(groups))] = groups.places
            weights += _newton_step(x, weights, groups, credit / (1 + places / TOP), penalty)
        return cls(columns, means.tolist(), (weights / scales).tolist())

    def halfway_to(self, narrower: Prior) -> Prior:
        """Return the mean of this prior and one fitted to the same rows with some of its features."""
        theirs = dict(zip(narrower.columns, narrower.weights, strict=True))
        ours = zip(self.columns, self.weights, strict=True)
        return Prior(
            self.columns, self.means, [(weight + theirs.get(column, 0)) / 2 for column, weight in ours]
        )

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


def _newton_step(
    x: np.ndarray, weights: np.ndarray, groups: Pairs, credit: np.ndarray, penalty: float
) -> np.ndarray:
    """Return the step towards the best fit, where each positive row counts for its `credit`."""
    firsts, credit = groups.starts[:-1], (credit * (groups.user_count / credit.sum())).astype(np.float32)
    odds, totals = np.exp(np.clip(weights @ x, -30, 30)), np.add.reduceat(credit, firsts)
    expected = odds * groups.spread(totals / np.add.reduceat(odds, firsts))
    weighted = x * expected
    centres = np.add.reduceat(weighted, firsts, axis=1)
    curvature = weighted @ x.T - (centres / totals) @ centres.T + penalty * np.eye(len(x))
    return np.linalg.solve(curvature, x @ (credit - expected) - penalty * weights)
