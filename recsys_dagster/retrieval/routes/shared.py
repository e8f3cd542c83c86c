"""Titles that share people or a genre with the history."""

from __future__ import annotations

import numpy as np
from scipy.sparse import csr_array

from recsys_dagster.dataset.pairs import Pairs
from recsys_dagster.dataset.scene import Scene
from recsys_dagster.dataset.users import Batch
from recsys_dagster.project import Project
from recsys_dagster.retrieval.routes.base import Evidence, Found, Route, best_of_matrix, strongest_link

LATEST = 100  # views of a history that propose
TITLES_PER_VALUE = 40  # a genre may hold half the catalogue


class Shared(Route):
    """One route for `people` and one for `genres`. A rare value counts for more, and so does a lively title."""

    @classmethod
    def for_project(cls, name: str, project: Project) -> list[Route]:
        items = project.items
        route = cls(name)
        route.reason = "With {shared}, like {viewed}" if name == "people" else "{shared}, like {viewed}"
        return [route] if items and (items.people if name == "people" else items.genre) else []

    def fit(self, scene: Scene, audience_size: int) -> None:
        titles = scene.titles
        tokens = titles.people if self.name == "people" else titles.genres
        self.values, self.shared_names = tokens.matrix, tokens.names
        holders = Pairs.of_matrix(self.values.T.tocsr())
        self.rarity = np.log1p(len(titles) / np.maximum(holders.lengths, 1)).astype(np.float32)
        lively = np.sqrt(
            titles.viewing.popularity["h"] + 0.1 + 1 / (1 + np.nan_to_num(titles.age, nan=np.inf))
        )
        holders = holders.take(titles.offers.listable[holders.titles])
        holders = holders.take(
            np.lexsort((-lively[holders.titles], holders.rows))[holders.places < TITLES_PER_VALUE]
        )
        self.holders = holders.matrix(
            (self.rarity[holders.rows] * lively[holders.titles]).astype(np.float32), len(titles)
        )

    def search(self, batch: Batch, depth: int) -> Found:
        return best_of_matrix((batch.profile(LATEST) @ self.values).sqrt() @ self.holders, batch, depth)

    def evidence(self, batch: Batch, pairs: Pairs) -> Evidence:
        viewed = strongest_link(
            batch.profile(LATEST), pairs, lambda seen, new: self._common(seen, new) @ self.rarity
        )
        common = self._common(viewed, pairs.titles).multiply(self.rarity).tocsr()
        return Evidence(viewed, common.argmax(axis=1))

    def _common(self, first: np.ndarray, second: np.ndarray) -> csr_array:
        return self.values[first].multiply(self.values[second])
