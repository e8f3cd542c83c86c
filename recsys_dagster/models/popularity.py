"""What is viewed most in the user's region, at several time scales."""

from typing import Self

import numpy as np

from recsys_dagster.dataset.timeline import Dataset
from recsys_dagster.dataset.viewing import SCALES
from recsys_dagster.models.base import OrderModel, Settings


class Popularity(OrderModel):
    """The scales take turns at the top. It orders every title, so it alone can fill any list."""

    @classmethod
    def fit(cls, dataset: Dataset, settings: Settings) -> Self:
        viewing, listable = dataset.titles.viewing, dataset.titles.offers.listable
        scales = np.array([viewing.score(scale) for scale in SCALES])
        scores = np.array(
            [_in_turns(np.where(listable, scales * lift, -1)) for lift in np.exp(viewing.region_lift)]
        )
        return cls(settings, scores, np.argsort(-scores, kind="stable").astype(np.int32))


def _in_turns(scores: np.ndarray) -> np.ndarray:
    ranks = np.argsort(np.argsort(-scores, axis=1, kind="stable"), axis=1)
    return (1 / (ranks + 2.0) ** 2).sum(axis=0).astype(np.float32)
