"""What is viewed most, at several time scales."""

import numpy as np

from recsys_dagster.dataset.scene import Scene
from recsys_dagster.dataset.titles import Titles
from recsys_dagster.dataset.users import Batch
from recsys_dagster.dataset.viewing import SCALES
from recsys_dagster.retrieval.routes.base import Found, Route, first_unseen


class Popularity(Route):
    """The scales take turns to propose. It orders every title, so it alone can fill any list."""

    reason = "Popular now"

    def fit(self, scene: Scene, audience_size: int) -> None:
        titles = scene.titles
        listable = titles.offers.listable
        scores = np.array([np.where(listable, titles.viewing.score(scale), -1) for scale in SCALES])
        ranks = np.argsort(np.argsort(-scores, axis=1, kind="stable"), axis=1)
        self.scores = (1 / (ranks + 2.0) ** 2).sum(axis=0).astype(np.float32)
        self.order = np.argsort(-self.scores, kind="stable").astype(np.int32)

    def search(self, batch: Batch, depth: int) -> Found:
        return Found(first_unseen(self.order, batch, depth), lambda pairs: self.scores[pairs.titles])

    def can_claim(self, titles: Titles, codes: np.ndarray) -> np.ndarray:
        return titles.viewing.popularity["4h"][codes] >= 1
