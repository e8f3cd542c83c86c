"""Each user's own titles, by how often and how lately they viewed them."""

from typing import Self

import numpy as np
from pydantic import Field

from recsys_dagster.dataset.habits import frequency
from recsys_dagster.dataset.pairs import Pairs
from recsys_dagster.dataset.timeline import Dataset
from recsys_dagster.dataset.users import Batch
from recsys_dagster.models.base import Model, Settings


class FavouritesSettings(Settings):
    half_life: float = Field(default=4, gt=0)
    """The age, in horizons, at which a day's view counts half."""


class Favourites(Model):
    """A score is the decayed count of the days on which the user viewed the title. Popularity breaks ties."""

    settings_type = FavouritesSettings

    @classmethod
    def fit(cls, dataset: Dataset, settings: FavouritesSettings) -> Self:
        return cls(settings)

    def of_history(self, batch: Batch) -> np.ndarray:
        """Return the score of each view of the batch's history."""
        fame = np.log1p(batch.titles.viewing.popularity["h"][batch.history.titles], dtype=np.float32)
        return batch.remembered(self, lambda: frequency(batch, self.settings.half_life) * (1 + 1e-3 * fame))

    def score(self, batch: Batch, pairs: Pairs) -> np.ndarray:
        return np.append(self.of_history(batch), np.float32(np.nan))[batch.view_of(pairs)]
