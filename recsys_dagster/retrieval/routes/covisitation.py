"""What others went on to view lately, after viewing what this user did."""

import numpy as np
from scipy.sparse import coo_array, csr_array

from recsys_dagster.retrieval.pairs import Pairs, lookup, spans
from recsys_dagster.retrieval.routes.base import Evidence, Found, Route, best_of_matrix, strongest_link
from recsys_dagster.retrieval.scene import Scene
from recsys_dagster.retrieval.users import Batch, Users

TARGETS = 100_000  # the latest views that are paired, which bounds the cost on any log
TARGETS_PER_USER = 200  # so that a bot cannot supply them all
REACH = 15  # views on either side of a target that it is paired with
NEIGHBOURS = 40
LATEST = 20  # views of a history that propose


class Covisitation(Route):
    reason = "Because you viewed {viewed}"

    def fit(self, scene: Scene, audience_size: int) -> None:
        users, count = scene.users, len(scene.titles)
        targets = _latest_views(users)
        owner = np.searchsorted(users.starts, targets, side="right") - 1
        first = np.maximum(targets - REACH, users.starts[owner])
        lengths = np.minimum(targets + REACH + 1, users.starts[owner + 1]) - first
        sources, targets = spans(first, lengths), np.repeat(targets, lengths)
        distance = sources - targets  # positive where the source came first
        weights = (
            np.where(distance > 0, 1, 0.5) * (distance != 0) / np.sqrt(np.abs(distance) + 1, dtype=np.float32)
        )
        weights = weights / np.sqrt(users.ages[targets] + 0.25)
        together = coo_array(
            (weights.astype(np.float32), (users.titles[sources], users.titles[targets])), (count, count)
        ).tocsr()
        together.eliminate_zeros()
        pairs = Pairs.of_matrix(together)
        prior = 10 * np.mean(weights) if len(weights) else 1
        strength = (
            together.data
            / (together.sum(axis=1)[pairs.rows] + prior) ** 0.7
            / (together.sum(axis=0)[pairs.titles] + prior) ** 0.3
        )
        strength *= scene.titles.offers.allowed.any(axis=0)[pairs.titles]
        kept = np.lexsort((-strength, pairs.rows))[pairs.places < NEIGHBOURS]
        self.links = pairs.take(kept).matrix(strength[kept].astype(np.float32), count)
        self.links.eliminate_zeros()
        self.links.sum_duplicates()

    def search(self, batch: Batch, depth: int) -> Found:
        return best_of_matrix(_profile(batch) @ self.links, batch, depth)

    def evidence(self, batch: Batch, pairs: Pairs) -> Evidence:
        return Evidence(
            strongest_link(_profile(batch), pairs, lambda seen, new: lookup(self.links, seen, new))
        )


def _profile(batch: Batch) -> csr_array:
    weights = batch.weights / np.sqrt(batch.places + 1)
    return batch.profile(
        LATEST, weights / batch.history.spread(batch.history.sum(weights * (batch.places < LATEST)))
    )


def _latest_views(users: Users) -> np.ndarray:
    views = spans(
        users.starts[:-1], np.where(users.lengths > 1, np.minimum(users.lengths, TARGETS_PER_USER), 0)
    )
    if len(views) <= TARGETS:
        return views
    ages = users.ages[views]
    return views[ages <= np.partition(ages, TARGETS)[TARGETS]]
