"""The ranker: a prior and the trees that correct it, stored with their features and settings."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass

import numpy as np
import pyarrow as pa
from threadpoolctl import threadpool_limits

from recsys_dagster.ranking.lambdamart import Trees
from recsys_dagster.ranking.prior import Prior
from recsys_dagster.retrieval.pairs import Pairs
from recsys_dagster.store import Connection

ROUNDS = 50
MIN_GROUPS = 50  # with fewer, a simple order is the better guess


@dataclass(frozen=True)
class Examples:
    """Labelled rows, a group per user and cutoff, the newest cutoff first."""

    features: list[str]
    values: np.ndarray
    """Features by rows."""
    labels: np.ndarray
    groups: Pairs
    weights: np.ndarray
    """Per group."""
    cutoffs: np.ndarray
    """Per group."""

    @classmethod
    def read(cls, db: Connection, table: str, features: list[str]) -> Examples:
        rows = db.sql(f"from {table}").to_arrow_table()
        cutoffs, users = (
            rows["cutoff"].to_numpy(),
            rows["user_id"].dictionary_encode().combine_chunks().indices.to_numpy(),
        )
        is_first = np.ones(len(rows), bool)
        is_first[1:] = (cutoffs[1:] != cutoffs[:-1]) | (users[1:] != users[:-1])
        groups = Pairs.of_lengths(
            np.diff(np.flatnonzero(is_first), append=len(rows)), np.zeros(len(rows), np.int32)
        )
        labels = rows["label"].to_numpy().astype(np.float32)
        weights = groups.sum(labels * rows["weight"].to_numpy()) / groups.sum(labels)
        values = np.empty((len(features), len(rows)), np.float32)
        for name, row in zip(features, values, strict=True):
            row[:] = rows[name].to_numpy()
        return cls(features, values, labels, groups, weights, cutoffs[is_first])

    def __len__(self) -> int:
        return self.groups.user_count

    def up_to(self, cutoff: np.datetime64) -> Examples:
        """Return the groups of `cutoff` and before."""
        skipped = int((self.cutoffs > cutoff).sum())
        rows = slice(self.groups.starts[skipped], None)
        groups = Pairs.of_lengths(self.groups.lengths[skipped:], self.groups.titles[rows])
        return Examples(
            self.features,
            self.values[:, rows],
            self.labels[rows],
            groups,
            self.weights[skipped:],
            self.cutoffs[skipped:],
        )


@dataclass(frozen=True)
class Ranker:
    features: list[str]
    prior: Prior
    trees: Trees

    @classmethod
    def fit(cls, examples: Examples, threads: int) -> Ranker | None:
        """Return None when there is too little to learn from."""
        if len(examples) < MIN_GROUPS:
            return None
        columns = [place for place, name in enumerate(examples.features) if name.startswith("share_")]
        with threadpool_limits(1, "blas"):
            prior = Prior.fit(examples.values, columns, examples.groups, examples.labels)
        trees = Trees.fit(
            examples.values.T,
            examples.labels,
            examples.groups.lengths,
            prior.score(examples.values),
            rounds=ROUNDS,
            threads=threads,
            group_weights=examples.weights,
        )
        return cls(examples.features, prior, trees)

    def score(self, values: np.ndarray) -> np.ndarray:
        return self.trees.score(values.T, self.prior.score(values))

    def contributions(self, values: np.ndarray) -> np.ndarray:
        """Return rows by features: what each adds to a row's score, beside the average of these rows."""
        parts = self.trees.contributions(values.T)
        for column, weight in zip(self.prior.columns, self.prior.weights, strict=True):
            parts[:, column] += weight * values[column]
        return parts - parts.mean(axis=0)

    def to_row(self) -> pa.Table:
        return pa.table(
            {
                "features": [self.features],
                "prior": [json.dumps(asdict(self.prior))],
                "trees": [self.trees.save()],
            }
        )

    @classmethod
    def read(cls, db: Connection) -> Ranker:
        features, prior, trees = db.execute("select features, prior, trees from ranker_model").fetchall()[0]
        return cls(features, Prior(**json.loads(prior)), Trees.load(trees))
