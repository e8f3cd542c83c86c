"""Titles that share people or a genre with the history."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from scipy.sparse import csr_array

from recsys_dagster.dataset.pairs import Pairs, lookup
from recsys_dagster.dataset.timeline import Dataset
from recsys_dagster.dataset.users import Batch
from recsys_dagster.models.base import Evidence, LinkModel, Settings


class SharedSettings(Settings):
    field: Literal["people", "genres"]
    latest: int = 100
    """Views of a history whose links are followed."""
    titles_per_value: int = 40
    """A genre may hold half the catalogue."""


@dataclass(frozen=True, eq=False)
class Shared(LinkModel):
    """A rare person or genre counts for more, and so does a lively title."""

    settings_type = SharedSettings
    settings: SharedSettings
    values: csr_array
    """Titles by people or genres."""
    rarity: np.ndarray
    holders: csr_array
    """People or genres by their liveliest titles."""

    @classmethod
    def fit(cls, dataset: Dataset, settings: SharedSettings) -> Self:
        titles = dataset.titles
        values = getattr(titles, settings.field).matrix
        holders = Pairs.of_matrix(values.T.tocsr())
        rarity = np.log1p(len(titles) / np.maximum(holders.lengths, 1)).astype(np.float32)
        lively = np.sqrt(
            titles.viewing.popularity["h"] + 0.1 + 1 / (1 + np.nan_to_num(titles.age, nan=np.inf))
        )
        holders = holders.take(titles.offers.listable[holders.titles])
        holders = holders.take(
            np.lexsort((-lively[holders.titles], holders.rows))[holders.places < settings.titles_per_value]
        )
        weights = (rarity[holders.rows] * lively[holders.titles]).astype(np.float32)
        return cls(settings, values, rarity, holders.matrix(weights, len(titles)))

    def follow_links(self, batch: Batch) -> csr_array:
        return (batch.profile(self.settings.latest) @ self.values).sqrt() @ self.holders

    def score(self, batch: Batch, pairs: Pairs) -> np.ndarray:
        return lookup(self.reached(batch), pairs.rows, pairs.titles)

    def evidence(self, batch: Batch, pairs: Pairs) -> Evidence:
        """Name the rarest value that each title shares with the history, and the last view that has it."""
        history, width = batch.history.take(batch.places < self.settings.latest), self.values.shape[1]
        viewed, held = (Pairs.of_matrix(self.values[one.titles]) for one in (history, pairs))
        known, newest = np.unique(
            viewed.spread(history.rows).astype(np.int64) * width + viewed.titles, return_index=True
        )
        wanted = held.spread(pairs.rows).astype(np.int64) * width + held.titles
        places = np.searchsorted(known, wanted)
        is_shared = np.append(known, np.int64(-1))[places] == wanted
        shared, places = held.take(is_shared), places[is_shared]
        best, (titles, values) = (
            shared.best(self.rarity[shared.titles], 1),
            np.full((2, len(pairs)), -1, np.int32),
        )
        titles[shared.rows[best]] = history.titles[viewed.rows[newest[places[best]]]]
        values[shared.rows[best]] = shared.titles[best]
        return Evidence(titles, values)

    def nearness(self, batch: Batch, pairs: Pairs) -> None:
        """One genre or actor in common is too little."""
