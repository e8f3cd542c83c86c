"""The ranker: a prior and the trees that correct it, stored with their features and settings."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np
import pyarrow as pa

from recsys_dagster.dataset.pairs import Pairs
from recsys_dagster.ranking.examples import Examples
from recsys_dagster.ranking.features.base import Roles
from recsys_dagster.ranking.lambdamart import Trees
from recsys_dagster.ranking.prior import Prior
from recsys_dagster.retrieval.simple_orders import FIRST_GUESS, POPULARITIES
from recsys_dagster.store import Connection

TREE_SETTINGS = {
    "learning_rate": 0.15,
    "min_child_weight": 20,
    "colsample_bynode": 0.3,
    "lambdarank_num_pair_per_sample": 6,
}
IMPORTANCE_GROUPS = 100
MIN_GROUPS = 50  # with fewer, a simple order is the better guess


@dataclass(frozen=True)
class Ranker:
    features: list[str]
    columns: list[int]
    """The features that the trees read."""
    prior: Prior
    trees: Trees

    @classmethod
    def fit(
        cls, examples: Examples, roles: Roles, trees: int, threads: int, popularity: str = FIRST_GUESS
    ) -> Ranker | None:
        """Return None when there is too little to learn from. Every part rests on the given `popularity`.

        All users of a window meet the same titles, so evidence on how a title will fare grows with windows
        and not with users. Trees would learn its accidents by heart, and never see the impersonal features.
        The prior goes halfway to what trends forecast.
        """
        if len(examples) < MIN_GROUPS:
            return None
        names, anchor = examples.features, f"share_{POPULARITIES[popularity]}"

        def columns_without(barred: Sequence[str]) -> list[int]:
            kept = [place for place, name in enumerate(names) if name not in barred or name == anchor]
            return kept or columns_without(())

        def prior_without(barred: Sequence[str], start: Prior | None = None) -> Prior:
            linear = [place for place in columns_without(barred) if names[place] in roles.linear]
            return Prior.fit(examples, linear, start)

        steady = prior_without(roles.trends)
        prior = prior_without((), start=steady).halfway_to(steady)
        columns = columns_without(roles.impersonal)
        fitted = Trees.fit(
            examples.values[columns].T,
            examples.labels,
            examples.groups.lengths,
            prior.score(examples.values),
            rounds=trees,
            threads=threads,
            group_weights=examples.weights / examples.weights.mean(),
            **TREE_SETTINGS,
        )
        return cls(examples.features, columns, prior, fitted)

    def first(self, trees: int) -> Ranker:
        """Return the ranker that fewer trees would have made."""
        return replace(self, trees=Trees(self.trees.booster[:trees]))

    def score(self, values: np.ndarray) -> np.ndarray:
        return self.trees.score(values[self.columns].T, self.prior.score(values))

    def contributions(self, values: np.ndarray, groups: Pairs) -> np.ndarray:
        """Return rows by features: what each adds to a row's score, beside its user's average candidate."""
        parts = np.zeros(values.T.shape, np.float32)
        parts[:, self.columns] = self.trees.contributions(values[self.columns].T)
        for column, term in self.prior.terms(values):
            parts[:, column] += term
        return parts - (np.add.reduceat(parts, groups.starts[:-1]) / groups.lengths[:, None])[groups.rows]

    def importance(self, examples: Examples) -> np.ndarray:
        """Return each feature's share of what moves scores within a list, over the newest groups."""
        lengths = examples.groups.lengths[:IMPORTANCE_GROUPS]
        rows = slice(lengths.sum())
        moved = np.abs(
            self.contributions(
                examples.values[:, rows], Pairs.of_lengths(lengths, examples.groups.titles[rows])
            )
        ).sum(axis=0)
        return moved / (moved.sum() or 1)

    def to_row(self) -> pa.Table:
        return pa.table(
            {
                "features": [self.features],
                "columns": [self.columns],
                "prior": [json.dumps(asdict(self.prior))],
                "trees": [self.trees.save()],
            }
        )

    @classmethod
    def read(cls, db: Connection) -> Ranker:
        features, columns, prior, trees = db.execute("from ranker_model").fetchall()[0]
        return cls(features, columns, Prior(**json.loads(prior)), Trees.load(trees))
