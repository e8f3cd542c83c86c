"""What others viewed lately, around the time that they viewed what this user did."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import coo_array, csr_array

from recsys_dagster.dataset.pairs import Pairs, lookup, spans
from recsys_dagster.dataset.timeline import Dataset
from recsys_dagster.dataset.users import Batch, Users
from recsys_dagster.models.base import Evidence, LinkModel, Settings, strongest_link

# The latest views are the targets, each paired with its user's views on either side.
MIN_TARGETS, TARGETS_PER_TITLE = 60_000, 4  # bounds the cost on any log
TARGETS_PER_USER = 200  # so that a bot cannot supply them all


class CovisitationSettings(Settings):
    reach: int = 30
    """How many views on either side of a target are paired with it."""
    neighbours: int = 40
    latest: int = 25
    """Views of a history whose links are followed."""
    prior_pairs: int = 30
    """A title with this many pairs is half trusted."""


@dataclass(frozen=True, eq=False)
class Covisitation(LinkModel):
    """A link is the chance of a title given another. A score is that chance's log lift over everyone's."""

    settings_type = CovisitationSettings
    settings: CovisitationSettings
    links: csr_array
    trust: np.ndarray
    base_rate: np.ndarray

    @classmethod
    def fit(cls, dataset: Dataset, settings: CovisitationSettings) -> Self:
        together = _pair_weights(dataset.users, len(dataset.titles), settings.reach)
        as_source, as_target = together.sum(axis=1), together.sum(axis=0)
        base_rate = as_target / (as_target.sum() + 1)
        pairs = Pairs.of_lengths(np.diff(together.indptr), together.indices)
        chance = together.data / pairs.spread(as_source + settings.prior_pairs)
        listable = dataset.titles.offers.listable[pairs.titles]
        pairs, chance = pairs.take(listable), chance[listable]
        kept = pairs.best(chance / (base_rate**0.3)[pairs.titles], settings.neighbours)
        links = pairs.take(kept).matrix(chance[kept], len(dataset.titles))
        links.sum_duplicates()
        return cls(settings, links, as_source / (as_source + settings.prior_pairs), base_rate)

    def follow_links(self, batch: Batch) -> csr_array:
        return self._profile(batch) @ self.links

    def score(self, batch: Batch, pairs: Pairs) -> np.ndarray:
        rate = self.base_rate[pairs.titles]
        prior, expected = 0.3 * rate + 2e-4, pairs.spread(self._profile(batch) @ self.trust) * rate
        ratio = (lookup(self.reached(batch), pairs.rows, pairs.titles) + prior) / (expected + prior)
        return np.log(np.maximum(ratio, 1))  # weak links are cut, so a missing one says nothing

    def evidence(self, batch: Batch, pairs: Pairs) -> Evidence:
        return Evidence(
            strongest_link(self._profile(batch), pairs, lambda seen, new: lookup(self.links, seen, new))
        )

    def _profile(self, batch: Batch) -> csr_array:
        return batch.profile(
            self.settings.latest, batch.weights / np.sqrt(batch.places + 1, dtype=np.float32)
        )


def _pair_weights(users: Users, title_count: int, reach: int) -> csr_array:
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
    first = np.maximum(targets - reach, users.starts[owners - 1])
    lengths = np.minimum(targets + reach + 1, users.starts[owners]) - first
    sources = spans(first, lengths)

    # Histories run newest first, so a source that was viewed before its target lies after it.
    offsets = np.arange(-reach, reach + 1)
    closeness = (np.where(offsets > 0, 1, 0.5) * (offsets != 0) / (np.abs(offsets) + 1) ** 0.25).astype(
        np.float32
    )
    recency = 1 / np.sqrt(users.ages[targets] + 0.125)
    weights = closeness[sources - np.repeat(targets - reach, lengths)] * np.repeat(recency, lengths)
    weights *= len(weights) / max(weights.sum(), 1e-9)
    places = (users.titles[sources], np.repeat(users.titles[targets], lengths))
    together = coo_array((weights, places), shape=(title_count, title_count)).tocsr()
    together.eliminate_zeros()
    return together
