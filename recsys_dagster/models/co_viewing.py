"""Which titles are viewed by the same people at about the same time, and which are worth pointing to."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from recsys_dagster.dataset.pairs import Pairs
from recsys_dagster.dataset.timeline import Dataset

STRETCH = 40  # views of one history that count as together, which also bounds a bot's say
LATEST_VIEWERS = 120  # of a title, which bounds the cost on any log
HIT_SHARE = 0.01  # of recent views
BY_CHANCE = 2  # so many co-views count for half, since any two titles may share a viewer


@dataclass(frozen=True)
class CoViewing:
    """Histories are cut into stretches. No matrix of titles by titles is ever held whole."""

    stretches: csr_array
    """Titles by the stretches of their latest viewers."""
    views: csr_array
    """Stretches by titles. A view weighs about 1, and less if it is old or its stretch is long."""
    appeal: np.ndarray
    """A factor for each title: more if it is rising, and less if it is a hit, which would be everyone's neighbour."""

    @classmethod
    def fit(cls, dataset: Dataset) -> Self:
        users, size = dataset.users, len(dataset.titles)
        counts = Pairs.of_lengths(-(-users.lengths // STRETCH), users.titles)
        starts = np.append(counts.spread(users.starts[:-1]) + counts.places * STRETCH, len(users.titles))
        lengths, shape = np.diff(starts), (len(starts) - 1, size)
        weights = np.repeat(np.float32(1.25) / lengths.astype(np.float32) ** 0.25, lengths)
        views = csr_array((weights / np.sqrt(users.ages + 1), users.titles, starts.astype(np.int32)), shape)

        by_title = csr_array((users.ages, views.indices, views.indptr), shape).tocsc()
        viewers = Pairs.of_entries(by_title)
        latest = viewers.take(viewers.best(-by_title.data, LATEST_VIEWERS))
        stretches = latest.matrix(np.ones(len(latest), np.float32), len(lengths))

        popularity = dataset.titles.viewing.popularity
        recent = (popularity["h/4"] + popularity["h"]) / 2
        as_hit = 1 + recent / (recent.sum() + 1) / HIT_SHARE
        appeal = ((recent + 0.5) / as_hit) ** 1.5 / (popularity["4h"] + 2)
        return cls(stretches, views, appeal.astype(np.float32))

    def together(self, codes: np.ndarray) -> csr_array:
        """Return some titles by all titles: how much they are viewed together."""
        together = self.stretches[codes] @ self.views
        together.data *= together.data / (together.data + BY_CHANCE)
        return together
