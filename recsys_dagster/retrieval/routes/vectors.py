"""The titles nearest to the user's vector, in the text space or in one of the catalogue's own."""

from __future__ import annotations

import numpy as np

from recsys_dagster.dataset.pairs import NO_TITLE, Pairs
from recsys_dagster.dataset.scene import Scene
from recsys_dagster.dataset.titles import TEXT
from recsys_dagster.dataset.users import Batch
from recsys_dagster.project import Project
from recsys_dagster.retrieval.nearest import Nearest
from recsys_dagster.retrieval.routes.base import Evidence, Found, Route
from recsys_dagster.retrieval.similarity import dot_products, nearest_viewed


class VectorRoute(Route):
    """Searches `vectors` by inner product. Titles and users without one take no part."""

    has_linear_score = True

    def index(self, vectors: np.ndarray, scene: Scene, audience_size: int) -> None:
        self.vectors, self.has_vector = vectors, np.asarray(vectors.any(axis=1))
        self.nearest = Nearest(vectors, scene.titles.offers.allowed & self.has_vector, audience_size)

    def queries(self, batch: Batch) -> np.ndarray:
        raise NotImplementedError

    def search(self, batch: Batch, depth: int) -> Found:
        queries = self.queries(batch)
        asks = np.asarray(queries.any(axis=1))
        found = np.full((len(batch), depth), NO_TITLE, np.int32)
        if asks.any():
            found[asks] = self.nearest.search(queries[asks], batch.audience[asks], batch.seen[asks], depth)[0]

        def score(pairs: Pairs) -> np.ndarray:
            products = dot_products(self.vectors, pairs, lambda rows: queries[rows, None])[:, 0]
            return np.where(pairs.spread(asks) & self.has_vector[pairs.titles], products, np.nan)

        return Found(Pairs.of_padded(found), score)

    def figures(self, batch: Batch, depth: int) -> dict[str, float]:
        queries = self.queries(batch)
        asks = np.asarray(queries.any(axis=1))
        if not (self.nearest.is_approximate and asks.any()):
            return {}
        recall = self.nearest.recall(queries[asks], batch.audience[asks], batch.seen[asks], depth)
        return {f"{self.name}_search_recall": recall}


class Cosine(VectorRoute):
    reason = "Similar to {viewed}"

    @classmethod
    def for_project(cls, name: str, project: Project) -> list[Route]:
        if name == TEXT:
            return [cls(TEXT)] if project.has_text else []
        return [cls(space) for space in (project.items.vectors if project.items else ())]

    def fit(self, scene: Scene, audience_size: int) -> None:
        self.index(scene.titles.spaces[self.name], scene, audience_size)

    def queries(self, batch: Batch) -> np.ndarray:
        return batch.user_vectors(self.name)

    def evidence(self, batch: Batch, pairs: Pairs) -> Evidence:
        return Evidence(nearest_viewed(batch, self.name, pairs)[0])
