"""What others viewed lately, around the time that they viewed what this user did."""

import numpy as np
from scipy.sparse import coo_array, csr_array

from recsys_dagster.dataset.pairs import Pairs, lookup, spans
from recsys_dagster.dataset.scene import Scene
from recsys_dagster.dataset.users import Batch, Users
from recsys_dagster.retrieval.routes.base import Evidence, Found, Route, best_of_matrix, strongest_link

# The latest views are the targets, each paired with its user's views on either side.
MIN_TARGETS, TARGETS_PER_TITLE = 60_000, 4  # bounds the cost on any log
TARGETS_PER_USER = 200  # so that a bot cannot supply them all
REACH = 30
NEIGHBOURS = 40
LATEST = 25  # views of a history that propose
PRIOR_PAIRS = 30  # a title with this many pairs is half trusted


class Covisitation(Route):
    """Proposes by the chance of a title given the history. Its score is that chance's log lift over everyone's."""

    reason = "Because you viewed {viewed}"
    has_linear_score = True

    def fit(self, scene: Scene, audience_size: int) -> None:
        together = _pair_weights(scene.users, len(scene.titles))
        as_source, as_target = together.sum(axis=1), together.sum(axis=0)
        self.trust = as_source / (as_source + PRIOR_PAIRS)
        self.base_rate = as_target / (as_target.sum() + 1)

        pairs = Pairs.of_lengths(np.diff(together.indptr), together.indices)
        chance = together.data / pairs.spread(as_source + PRIOR_PAIRS)
        listable = scene.titles.offers.listable[pairs.titles]
        pairs, chance = pairs.take(listable), chance[listable]
        kept = pairs.best(chance / (self.base_rate**0.3)[pairs.titles], NEIGHBOURS)
        self.links = pairs.take(kept).matrix(chance[kept], len(scene.titles))
        self.links.sum_duplicates()

    def search(self, batch: Batch, depth: int) -> Found:
        profile = _profile(batch)
        found, evidence = best_of_matrix(profile @ self.links, batch, depth), profile @ self.trust

        def lift(pairs: Pairs) -> np.ndarray:
            rate = self.base_rate[pairs.titles]
            prior = 0.3 * rate + 2e-4
            ratio = (found.score(pairs) + prior) / (pairs.spread(evidence) * rate + prior)
            return np.log(np.maximum(ratio, 1))  # weak links are cut, so a missing one says nothing

        return Found(found.pairs, lift)

    def evidence(self, batch: Batch, pairs: Pairs) -> Evidence:
        return Evidence(
            strongest_link(_profile(batch), pairs, lambda seen, new: lookup(self.links, seen, new))
        )


def _profile(batch: Batch) -> csr_array:
    return batch.profile(LATEST, batch.weights / np.sqrt(batch.places + 1, dtype=np.float32))


def _pair_weights(users: Users, title_count: int) -> csr_array:
    """Return sources by targets. A pair weighs about 1, and more when its views are close and recent."""
    targets = spans(
        users.starts[:-1], np.where(users.lengths > 1, np.minimum(users.lengths, TARGETS_PER_USER), 0)
    )
    limit = max(MIN_TARGETS, TARGETS_PER_TITLE * title_count)
    if len(targets) > limit:
        ages = users.ages[targets]
        oldest = np.partition(ages, limit)[limit]
        chosen, level = (
            ages < oldest,
            np.flatnonzero(ages == oldest),
        )  # views known by their date are all level
        room = limit - chosen.sum()
        chosen[level[np.arange(room) * len(level) // max(room, 1)]] = True
        targets = targets[chosen]
    owners = np.searchsorted(users.starts, targets, side="right")
    first = np.maximum(targets - REACH, users.starts[owners - 1])
    lengths = np.minimum(targets + REACH + 1, users.starts[owners]) - first
    sources = spans(first, lengths)

    # Histories run newest first, so a source that was viewed before its target lies after it.
    offsets = np.arange(-REACH, REACH + 1)
    closeness = (np.where(offsets > 0, 1, 0.5) * (offsets != 0) / (np.abs(offsets) + 1) ** 0.25).astype(
        np.float32
    )
    recency = 1 / np.sqrt(users.ages[targets] + 0.125)
    weights = closeness[sources - np.repeat(targets - REACH, lengths)] * np.repeat(recency, lengths)
    weights *= len(weights) / max(weights.sum(), 1e-9)
    places = (users.titles[sources], np.repeat(users.titles[targets], lengths))
    together = coo_array((weights, places), shape=(title_count, title_count)).tocsr()
    together.eliminate_zeros()
    return together
