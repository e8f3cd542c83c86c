"""The few broad tastes behind who views what: the leading eigenvectors of the graph of titles viewed together."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array, diags_array
from scipy.sparse.linalg import LinearOperator, eigsh

from recsys_dagster.dataset.pairs import Pairs
from recsys_dagster.dataset.similarity import dot_products
from recsys_dagster.dataset.timeline import Dataset
from recsys_dagster.dataset.titles import TEXT, Titles, unit_rows
from recsys_dagster.dataset.users import Batch
from recsys_dagster.models.base import HeadModel, Settings
from recsys_dagster.models.co_views import VIEWS_PER_USER, damped, degrees, stretches

PROPOSED = 2000  # the liveliest titles, from which it proposes
TASTE_OVER_POPULARITY = 4  # in proposing: what a cosine of 1 is worth, in log views
KNOWN_VIEWERS = 10  # with this many, a title's card counts half
TEACHERS = 20_000  # titles from which the map from cards is learnt


class FactorisationSettings(Settings):
    factors: int = Field(default=32, ge=1, le=256)
    half_life: float = Field(default=16, gt=0)
    """The age, in horizons, at which a pair of views counts half."""


@dataclass(frozen=True, eq=False)
class Factorisation(HeadModel):
    """A score is the cosine of a title and a history. It covers a catalogue of any size, new titles too."""

    settings_type = FactorisationSettings
    settings: FactorisationSettings
    factors: np.ndarray
    pull: np.ndarray
    """Of each title of the head: the log of its recent views."""

    @classmethod
    def fit(cls, dataset: Dataset, settings: FactorisationSettings) -> Self:
        titles, popularity = dataset.titles, dataset.titles.viewing.popularity
        factors = _with_borrowed(_spectrum(stretches(dataset, settings.half_life), settings.factors), titles)
        lively = popularity["h/4"] + 0.02 * popularity["4h"] + np.nan_to_num(np.exp(-np.abs(titles.age)))
        lively *= titles.offers.listable & factors.any(axis=1)
        head = np.sort(np.argsort(-lively, kind="stable")[: min(PROPOSED, np.count_nonzero(lively))])
        return cls(settings, head.astype(np.int32), factors, np.log(lively[head] + 0.1).astype(np.float32))

    def head_scores(self, batch: Batch) -> np.ndarray:
        tastes = self._tastes(batch)
        asks = tastes.any(axis=1)[:, None].astype(np.float32)
        # All are above zero for a user with a taste, and zero for one without.
        pull = self.pull + np.float32(TASTE_OVER_POPULARITY + 3)
        return np.hstack([TASTE_OVER_POPULARITY * tastes, asks]) @ np.vstack(
            [self.factors[self.head].T, pull]
        )

    def score(self, batch: Batch, pairs: Pairs) -> np.ndarray:
        tastes = self._tastes(batch)
        cosines = dot_products(self.factors, pairs, lambda rows: tastes[rows, None])[:, 0]
        return np.where(cosines != 0, cosines, np.nan)

    def nearness(self, batch: Batch, pairs: Pairs) -> np.ndarray:
        return np.fmax(2 * self.score(batch, pairs) - 1, 0)

    def _tastes(self, batch: Batch) -> np.ndarray:
        return batch.remembered(self, lambda: unit_rows(batch.profile(VIEWS_PER_USER) @ self.factors))


class Starts(Factorisation):
    """The same over all that was started, skips too: what people try, which is often what they were shown."""

    @classmethod
    def fit(cls, dataset: Dataset, settings: FactorisationSettings) -> Self:
        return super().fit(replace(dataset, users=dataset.users.other("started")), settings)

    def _tastes(self, batch: Batch) -> np.ndarray:
        return super()._tastes(batch.other("started"))


def _spectrum(views: csr_array, count: int) -> np.ndarray:
    """Return unit vectors by title, and zeros for a title that was viewed with no other."""
    degree = degrees(views, views)
    linked = np.flatnonzero(degree > 1e-6 * degree.max(initial=0))
    vectors = np.zeros((views.shape[1], count), np.float32)
    if len(linked) > 2:
        scaled = views[:, linked] @ diags_array(damped(degree[linked], 0.5) ** -0.5)
        by_title, own = scaled.T.tocsr(), scaled.power(2).sum(axis=0)
        graph = LinearOperator(
            (len(linked), len(linked)), lambda one: by_title @ (scaled @ one) - own * one, dtype=np.float32
        )
        values, found = eigsh(graph, min(count, len(linked) - 1), which="LA", tol=0.01, rng=0)
        vectors[linked, : len(values)] = found * np.maximum(values, 0)
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return unit_rows(vectors * (lengths > 1e-4 * lengths.max(initial=0)))  # the rest is rounding, not a taste


def _with_borrowed(factors: np.ndarray, titles: Titles) -> np.ndarray:
    """A title with few viewers borrows the audience of those whose cards, or else genres, are like its own."""
    viewers = titles.viewing.popularity["4h"] * factors.any(axis=1)
    trust = (viewers / (viewers + KNOWN_VIEWERS)).astype(np.float32)
    cards = titles.spaces.get(TEXT)
    if cards is None:
        common = np.argsort(-titles.genres.matrix.sum(axis=0), kind="stable")[:64]
        cards = titles.genres.matrix[:, common].toarray()
    has_card = cards.any(axis=1)
    teachers = np.argsort(-trust * has_card, kind="stable")[:TEACHERS]
    weights = (trust * has_card)[teachers]
    if not weights.any():
        return factors
    mean = weights @ cards[teachers] / weights.sum()
    centred = cards[teachers] - mean
    gram = (centred.T * weights) @ centred
    gram[np.diag_indices_from(gram)] += 0.1 * gram.trace() / len(gram) + 1e-6
    mapping = np.linalg.solve(gram, (centred.T * weights) @ factors[teachers])
    borrowed = (cards @ mapping - mean @ mapping) * has_card[:, None]
    return unit_rows(trust[:, None] * factors + (1 - trust[:, None]) * borrowed)
