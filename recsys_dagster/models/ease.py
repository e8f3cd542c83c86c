"""EASE (Steck, 2019): a ridge regression of each title on all others, among the titles viewed most."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from pydantic import Field
from scipy import linalg
from scipy.sparse import csr_array

from recsys_dagster.dataset.pairs import Pairs
from recsys_dagster.dataset.timeline import Dataset
from recsys_dagster.dataset.users import Batch
from recsys_dagster.models.base import Evidence, HeadModel, Settings
from recsys_dagster.models.co_views import (
    VIEWS_PER_USER,
    close_titles,
    closest_viewed,
    decayed,
    recent_viewers,
)

COVERED = 0.95  # of recent views. The titles beyond add cost, and mostly noise.
WEAK = 0.02  # a link this far below the strongest makes no title close


class EaseSettings(Settings):
    ridge: float = Field(default=25, gt=0)
    """The penalty, as a multiple of a title's mean viewers."""
    half_life: float = Field(default=32, gt=0)
    """The age, in horizons, at which a pair of views counts half."""
    titles: int = Field(default=2000, ge=1, le=20_000)
    """The most that it covers. Memory grows with the square of this, and time with the cube."""


@dataclass(frozen=True, eq=False)
class Ease(HeadModel):
    settings_type = EaseSettings
    settings: EaseSettings
    weights: np.ndarray
    """Head by head, at half precision, with the largest 1."""
    columns: np.ndarray
    """Each title's place in the head, or -1."""
    close: np.ndarray
    """For each title of the head, and last for all others."""

    @classmethod
    def fit(cls, dataset: Dataset, settings: EaseSettings) -> Self:
        batch = recent_viewers(dataset)
        history, ages = batch.history, batch.users.ages
        heat = np.bincount(history.titles, 1 / (ages + 1), len(dataset.titles))
        order = np.argsort(-heat, kind="stable")[: min(settings.titles, np.count_nonzero(heat))]
        is_needed = (heat[order].cumsum() <= COVERED * heat.sum()) | (np.arange(len(order)) < 1000)
        head = np.sort(order[is_needed]).astype(np.int32)

        weights = np.sqrt(decayed(ages, settings.half_life)) * history.spread(history.lengths**-0.25)
        views = batch.profile(VIEWS_PER_USER, weights)[:, head]
        gram = (views.T @ views).toarray()
        gram[np.diag_indices_from(gram)] += settings.ridge * gram.trace() / max(len(head), 1)
        links = linalg.inv(gram, overwrite_a=True, check_finite=False, assume_a="pos")
        links /= -links.diagonal()
        np.fill_diagonal(links, 0)
        links /= links.max(initial=0) or 1
        columns = np.full(len(dataset.titles), -1, np.int32)
        columns[head] = np.arange(len(head))
        close = np.append(head, np.int32(-1))[close_titles(csr_array(np.where(links > WEAK, links, 0)))]
        close = np.pad(close, ((0, 1), (0, 0)), constant_values=-1)
        return cls(settings, head, links.astype(np.float16, order="C"), columns, close)

    @cached_property
    def _weights(self) -> np.ndarray:
        return self.weights.astype(np.float32)

    def profile(self, batch: Batch) -> csr_array:
        return batch.profile(VIEWS_PER_USER, np.ones(len(batch.history), np.float32))

    def head_scores(self, batch: Batch) -> np.ndarray:
        return batch.remembered(self, lambda: self.profile(batch)[:, self.head] @ self._weights)

    def score(self, batch: Batch, pairs: Pairs) -> np.ndarray:
        columns, scores = self.columns[pairs.titles], np.full(len(pairs), np.nan, np.float32)
        known = columns >= 0
        scores[known] = self.head_scores(batch)[pairs.rows[known], columns[known]]
        return scores

    def evidence(self, batch: Batch, pairs: Pairs) -> Evidence:
        return closest_viewed(batch, pairs, self.close[self.columns[pairs.titles]], self.profile(batch))
