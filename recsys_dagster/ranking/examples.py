"""Stored training rows as arrays."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from recsys_dagster.dataset.pairs import Pairs, spans
from recsys_dagster.ranking.replay import ndcg_of


@dataclass(frozen=True)
class Examples:
    """Labelled rows, a group per user and cutoff, the newest cutoff first."""

    features: list[str]
    values: np.ndarray
    """Features by rows."""
    labels: np.ndarray
    """The grade of each positive, and 0 for the rest."""
    groups: Pairs
    ideals: np.ndarray
    """Per group: the ideal DCG of all the user's positives, retrieved or not."""
    weights: np.ndarray
    """Per group."""
    cutoffs: np.ndarray
    """Per group."""

    @classmethod
    def of(cls, rows: pa.Table, features: list[str]) -> Examples:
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
        ideals = rows["ideal_dcg"].to_numpy()[is_first]
        # XGBoost scales each group to its retrieved positives. This weight restores the whole denominator.
        reachable = ndcg_of(groups, labels, labels, ideals)
        weights = reachable * groups.sum((labels > 0) * rows["weight"].to_numpy()) / groups.sum(labels > 0)
        values = np.empty((len(features), len(rows)), np.float32)
        for name, row in zip(features, values, strict=True):
            row[:] = rows[name].to_numpy()
        return cls(features, values, labels, groups, ideals, weights, cutoffs[is_first])

    def __len__(self) -> int:
        return self.groups.user_count

    def ndcg(self, scores: np.ndarray) -> np.ndarray:
        return ndcg_of(self.groups, scores, self.labels, self.ideals)

    def up_to(self, cutoff: np.datetime64) -> Examples:
        """Return the groups of `cutoff` and before."""
        skipped = int((self.cutoffs > cutoff).sum())
        return self._take(slice(skipped, None), slice(self.groups.starts[skipped], None))

    def since(self, cutoff: np.datetime64) -> Examples:
        """Return the groups of `cutoff` and after."""
        kept = int((self.cutoffs >= cutoff).sum())
        return self._take(slice(kept), slice(self.groups.starts[kept]))

    def at_most(self, count: int) -> Examples:
        """Return up to `count` groups, spread evenly."""
        if len(self) <= count:
            return self
        kept = np.arange(count) * len(self) // count
        return self._take(kept, spans(self.groups.starts[kept], self.groups.lengths[kept]))

    def _take(self, groups: slice | np.ndarray, rows: slice | np.ndarray) -> Examples:
        return Examples(
            self.features,
            self.values[:, rows],
            self.labels[rows],
            Pairs.of_lengths(self.groups.lengths[groups], self.groups.titles[rows]),
            self.ideals[groups],
            self.weights[groups],
            self.cutoffs[groups],
        )
