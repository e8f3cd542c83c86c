"""Nearness to the user's vector, in the text space or in one of the catalogue's own."""

from typing import Self

import numpy as np

from recsys_dagster.dataset.pairs import Pairs
from recsys_dagster.dataset.similarity import nearest_viewed
from recsys_dagster.dataset.timeline import Dataset
from recsys_dagster.dataset.titles import Titles
from recsys_dagster.dataset.users import Batch
from recsys_dagster.models.base import Evidence, Settings, VectorModel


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
        return Evidence(nearest_viewed(batch, self.settings.space, pairs)[0])
