"""Nearness to the user's vector, in the text space or in one of the catalogue's own."""

from typing import Self

import numpy as np

from recsys_dagster.dataset.pairs import Pairs
from recsys_dagster.dataset.similarity import nearest_viewed
from recsys_dagster.dataset.timeline import Dataset
from recsys_dagster.dataset.titles import Titles
from recsys_dagster.dataset.users import Batch
from recsys_dagster.models.base import Evidence, Settings, VectorModel

CLOSE = 0.4  # a reason names a title that is this far from the usual cosine towards 1


class CosineSettings(Settings):
    space: str


class Cosine(VectorModel):
    """The vectors are the dataset's, so there is nothing to learn or to store."""

    settings_type = CosineSettings

    @classmethod
    def fit(cls, dataset: Dataset, settings: CosineSettings) -> Self:
        return cls(settings)

    def title_vectors(self, titles: Titles) -> np.ndarray:
        return titles.spaces[self.settings.space]

    def user_vectors(self, batch: Batch) -> np.ndarray:
        return batch.user_vectors(self.settings.space)

    def evidence(self, batch: Batch, pairs: Pairs) -> Evidence:
        vectors, titles = self.title_vectors(batch.titles), batch.titles
        mean = titles.remembered((self, "mean"), lambda: vectors[self.has_vector(titles)].mean(axis=0))
        viewed, cosines = nearest_viewed(batch, self.settings.space, pairs)
        usual = mean @ mean  # the cosine of two titles taken at random
        return Evidence(np.where(cosines >= usual + CLOSE * (1 - usual), viewed, -1))
