"""What has just arrived, and has had no time to be viewed."""

import numpy as np

from recsys_dagster.dataset.scene import Scene
from recsys_dagster.dataset.titles import Titles
from recsys_dagster.dataset.users import Batch
from recsys_dagster.retrieval.routes.base import Found, Route, first_unseen

RECENT_RELEASE_DAYS = 366  # catalogues often give only the year


class NewItems(Route):
    """Titles under one horizon old, by their promise: early viewers, a recent release, and known people."""

    reason = "New"

    def fit(self, scene: Scene, audience_size: int) -> None:
        titles = scene.titles
        # Without a date of arrival, a recent release that nobody has viewed is as new as can be.
        days_out = titles.release_age * titles.horizon_days
        age = np.where(
            np.isnan(titles.age) & (days_out >= 0) & (days_out <= RECENT_RELEASE_DAYS), 0, titles.age
        )
        early_rate = (titles.viewing.viewers + 0.5) / np.sqrt(age + 0.1)
        known_people = 1 + np.log1p(titles.people.of_relatives(titles.viewing.viewers))
        promise = early_rate * known_people / (1 + np.nan_to_num(np.maximum(titles.release_age, 0)))
        is_new = age <= 1
        self.scores = np.where(is_new, promise, 0).astype(np.float32)
        self.order = np.argsort(-self.scores, kind="stable")[: is_new.sum()].astype(np.int32)

    def search(self, batch: Batch, depth: int) -> Found:
        return Found(first_unseen(self.order, batch, depth), lambda pairs: self.scores[pairs.titles])

    def can_claim(self, titles: Titles, codes: np.ndarray) -> bool:
        return bool((titles.age > 1).any())  # in a log's first horizon, every title only looks new
