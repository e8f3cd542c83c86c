"""Train a ranker on what was known before some closed windows, so that those can judge its recipe."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np

from recsys_dagster.ranking.examples import Examples
from recsys_dagster.ranking.features.base import Roles
from recsys_dagster.ranking.ranker import Ranker
from recsys_dagster.retrieval.simple_orders import POPULARITIES, best_order


@dataclass(frozen=True)
class Trainer:
    examples: Examples
    roles: Roles
    order_totals: Mapping[date, Mapping[str, float]]
    horizon: timedelta
    threads: int

    def fit(self, trees: int, last_cutoff: date = date.max) -> Ranker | None:
        known = (ndcg for cutoff, ndcg in self.order_totals.items() if cutoff <= last_cutoff)
        examples = self.examples.up_to(np.datetime64(last_cutoff))
        return Ranker.fit(examples, self.roles, trees, self.threads, best_order(known, POPULARITIES))

    def rehearse(self, trees: int, windows: Examples) -> tuple[Ranker | None, Examples]:
        """Return a ranker and those of `windows` that begin after its last one ends.

        It holds out as many as leave it 40% of the examples, and at least one.
        """
        if not len(windows):
            return None, windows
        cutoffs = np.unique(windows.cutoffs).tolist()
        enough = (
            cutoff
            for cutoff in cutoffs
            if (self.examples.cutoffs <= np.datetime64(cutoff - self.horizon)).mean() >= 0.4
        )
        first = next(enough, cutoffs[-1])
        return self.fit(trees, first - self.horizon), windows.since(np.datetime64(first))
