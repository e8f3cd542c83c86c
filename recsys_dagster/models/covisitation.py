"""Links between titles that the same people view: close together, or one soon after the other."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array, diags_array

from recsys_dagster.dataset.pairs import Pairs, lookup, spans
from recsys_dagster.dataset.timeline import Dataset
from recsys_dagster.dataset.users import Batch
from recsys_dagster.models.base import Evidence, LinkModel, Settings
from recsys_dagster.models.co_views import (
    VIEWS_PER_USER,
    close_titles,
    closest_viewed,
    damped,
    decayed,
    degrees,
    recent_viewers,
    stretches,
    strongest,
)


class CovisitationSettings(Settings):
    half_life: float = Field(default=4, gt=0)
    """The age, in horizons, at which a pair of views counts half."""
    neighbours: int = Field(default=50, ge=1)
    """Links kept for each title."""
    latest: int = Field(default=25, ge=1)
    """Views of a history whose links are followed."""


class NextSettings(CovisitationSettings):
    latest: int = Field(default=5, ge=1)
    reach: int = Field(default=5, ge=1, le=30)
    """How many earlier views lead to a view."""


@dataclass(frozen=True, eq=False)
class Walk(LinkModel):
    """One step from a history along the links. Both ends' popularity is mostly divided out of a link."""

    links: csr_array
    close: np.ndarray

    @classmethod
    def fit(cls, dataset: Dataset, settings: CovisitationSettings) -> Self:
        sources, targets = cls._sides(dataset, settings)
        leaving, arriving = damped(degrees(sources, targets), 0.3), damped(degrees(targets, sources), 0.3)
        scaled = targets @ diags_array(dataset.titles.offers.listable * arriving**-0.4)
        links = strongest(sources @ diags_array(leaving**-0.5), scaled, settings.neighbours)
        return cls(settings, links, close_titles(links))

    @staticmethod
    @abstractmethod
    def _sides(dataset: Dataset, settings: Any) -> tuple[csr_array, csr_array]:
        """Return two matrices over titles. In each row, those of the first lead to those of the second."""

    @abstractmethod
    def profile(self, batch: Batch) -> csr_array:
        """Return users by titles: where the step starts."""

    def follow_links(self, batch: Batch) -> csr_array:
        return self.profile(batch) @ self.links

    def score(self, batch: Batch, pairs: Pairs) -> np.ndarray:
        return lookup(self.reached(batch), pairs.rows, pairs.titles)

    def evidence(self, batch: Batch, pairs: Pairs) -> Evidence:
        return closest_viewed(batch, pairs, self.close[pairs.titles], self.profile(batch))


class Covisitation(Walk):
    settings_type = CovisitationSettings

    @staticmethod
    def _sides(dataset: Dataset, settings: CovisitationSettings) -> tuple[csr_array, csr_array]:
        return (together := stretches(dataset, settings.half_life)), together

    def profile(self, batch: Batch) -> csr_array:
        return batch.profile(self.settings.latest, (batch.places + 1) ** -0.25)


class ViewedNext(Walk):
    settings_type = NextSettings

    @staticmethod
    def _sides(dataset: Dataset, settings: NextSettings) -> tuple[csr_array, csr_array]:
        batch, count = recent_viewers(dataset), len(dataset.titles)
        history = batch.history
        # Histories run newest first, so what was viewed before a view lies after it.
        earlier = np.minimum(history.spread(history.lengths) - batch.places - 1, settings.reach)
        views = np.flatnonzero((earlier > 0) & (batch.places < VIEWS_PER_USER))
        before = Pairs.of_lengths(earlier[views], history.titles[spans(views + 1, earlier[views])])
        then = Pairs.of_lengths(np.ones(len(views), int), history.titles[views])
        return (
            before.matrix((before.places + 1).astype(np.float32) ** -0.5, count),
            then.matrix(decayed(batch.users.ages[views], settings.half_life), count),
        )

    def profile(self, batch: Batch) -> csr_array:
        return batch.profile(self.settings.latest, np.exp2(batch.places / -3))
