"""The score that the trees start from: a linear forecast of which candidate is viewed next."""

from collections.abc import Iterator
from dataclasses import astuple, dataclass

import numpy as np

from recsys_dagster.dataset.pairs import Pairs
from recsys_dagster.ranking.examples import Examples
from recsys_dagster.statistics.ranking_metrics import gain_of

PENALTY = 0.002  # per group, on standardised weights
PRIOR_GROUPS = 1000  # penalised as if there were this many more, which tames a young log
MAX_GROUPS = 6000  # ample for a few dozen weights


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
    def fit(cls, examples: Examples, columns: list[int], start: Prior | None = None) -> Prior:
        """`start` is a fit to some of the same features, from which this one is found sooner."""
        from scipy.optimize import minimize

        examples = examples.at_most(MAX_GROUPS)
        x = examples.values[columns]
        known = ~np.isnan(x)
        means = x.sum(axis=1, where=known, dtype=float) / np.maximum(known.sum(axis=1), 1)
        x -= means.astype(np.float32)[:, None]
        x[~known] = 0
        scales = np.maximum(np.sqrt(np.einsum("ij,ij->i", x, x) / x.shape[1]), 1e-3)
        x /= scales[:, None]
        groups, credit = examples.groups, _credit(examples)
        firsts, penalty = groups.starts[:-1], PENALTY * (1 + PRIOR_GROUPS / len(examples))
        totals = np.add.reduceat(credit, firsts)

        def log_chances(weights: np.ndarray) -> np.ndarray:
            return _log_chances(weights.astype(np.float32) @ x, groups)

        def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
            logs = log_chances(weights)
            slope = x @ (np.exp(logs) * groups.spread(totals) - credit) + penalty * weights
            return penalty * weights @ weights / 2 - np.sum(credit * logs, dtype=float), slope

        def curvature(weights: np.ndarray) -> np.ndarray:
            expected = x * (np.exp(log_chances(weights)) * groups.spread(totals))
            centres = np.add.reduceat(expected, firsts, axis=1)
            return expected @ x.T - (centres / totals) @ centres.T + penalty * np.eye(len(x))

        first = dict(zip(start.columns, start.weights, strict=True)) if start else {}
        weights = np.array([first.get(column, 0) for column in columns]) * scales
        if columns:
            options = {"gtol": 1e-3}
            weights = minimize(
                loss, weights, method="trust-exact", jac=True, hess=curvature, options=options
            ).x
        return cls(columns, means.tolist(), (weights / scales).tolist())

    def likelihood(self, examples: Examples) -> float:
        """Return the mean log of the chance that it gives to what was viewed. 0.01 more is about 1% more NDCG."""
        logs = _log_chances(self.score(examples.values), examples.groups)
        return float(np.sum(_credit(examples) * logs, dtype=float))

    def only(self, columns: list[int]) -> Prior:
        """Return the part of it that reads these features."""
        kept = [place for place, column in enumerate(self.columns) if column in columns]
        return Prior(*([values[place] for place in kept] for values in astuple(self)))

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


def _credit(examples: Examples) -> np.ndarray:
    """Return how much each row counts as viewed. It adds up to 1."""
    groups, gains = examples.groups, gain_of(examples.labels)
    credit = gains * groups.spread(examples.weights / groups.sum(gains))
    return (credit / credit.sum()).astype(np.float32)


def _log_chances(scores: np.ndarray, groups: Pairs) -> np.ndarray:
    firsts = groups.starts[:-1]
    scores = scores - groups.spread(np.maximum.reduceat(scores, firsts))
    return scores - groups.spread(np.log(np.add.reduceat(np.exp(scores), firsts)))
