"""What is viewed most in the user's region, at several time scales."""

import numpy as np

from recsys_dagster.dataset.scene import Scene
from recsys_dagster.dataset.titles import Titles
from recsys_dagster.dataset.users import Batch
from recsys_dagster.dataset.viewing import SCALES
from recsys_dagster.retrieval.routes.base import Found, Route, first_unseen


class Popularity(Route):
    """The scales take turns to propose. It orders every title for each region, so it alone can fill any list."""

    reason = "Popular now"

    def fit(self, scene: Scene, audience_size: int) -> None:
        titles = scene.titles
        listable = titles.offers.listable
        scales = np.array([titles.viewing.score(scale) for scale in SCALES])
        regional = (np.where(listable, scales * lift, -1) for lift in np.exp(titles.viewing.region_lift))
        self.scores = np.array([_in_turns(scores) for scores in regional])
        self.order = np.argsort(-self.scores, kind="stable").astype(np.int32)

    def search(self, batch: Batch, depth: int) -> Found:
        return Found(
            first_unseen(self.order, batch, depth),
            lambda pairs: self.scores[pairs.spread(batch.region), pairs.titles],
        )

    def can_claim(self, titles: Titles, codes: np.ndarray) -> np.ndarray:
        return titles.viewing.popularity["4h"][codes] >= 1


def _in_turns(scores: np.ndarray) -> np.ndarray:
    ranks = np.argsort(np.argsort(-scores, axis=1, kind="stable"), axis=1)
    return (1 / (ranks + 2.0) ** 2).sum(axis=0).astype(np.float32)
