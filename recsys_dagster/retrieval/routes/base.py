"""The interface of a retrieval route, and the two common ways to fill it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from recsys_dagster.dataset.pairs import Pairs, lookup, spans
from recsys_dagster.dataset.scene import Scene
from recsys_dagster.dataset.titles import Titles
from recsys_dagster.dataset.users import Batch
from recsys_dagster.project import Project


@dataclass(frozen=True)
class Found:
    pairs: Pairs
    """Each user's proposals, best first. None is seen, and each is allowed."""
    score: Callable[[Pairs], np.ndarray]
    """Scores any pairs of the batch, so that a candidate has this route's opinion whoever found it."""


@dataclass(frozen=True)
class Evidence:
    """What a reason names, for each pair: -1 where there is nothing to name."""

    viewed: np.ndarray
    """A title of the user's history."""
    shared: np.ndarray | None = None
    """A genre or person that the two titles share."""


class Route(ABC):
    """A way to propose titles. It keeps only arrays over titles, so that it can be sent to a worker."""

    reason = "Recommended for you"
    """Shown beside a title that this route ranked best. It may hold `{viewed}` and `{shared}`."""

    has_linear_score = False
    """Whether its score is on a scale that suits the ranker's linear prior, as a cosine or a log is."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.shared_names = pa.array([], pa.string())  # what `Evidence.shared` indexes

    @classmethod
    def for_project(cls, name: str, project: Project) -> list[Route]:
        """Return this kind's routes: none if the project lacks their input."""
        return [cls(name)]

    @abstractmethod
    def fit(self, scene: Scene, audience_size: int) -> None:
        """Learn from a scene. `audience_size` is the number of users who will be searched for."""

    @abstractmethod
    def search(self, batch: Batch, depth: int) -> Found:
        """Propose up to `depth` titles to each user."""

    def can_claim(self, titles: Titles, codes: np.ndarray) -> np.ndarray | bool:
        """Return whether `reason` is true of each of these titles, which this route proposed."""
        return True

    def evidence(self, batch: Batch, pairs: Pairs) -> Evidence | None:
        """Return what `reason` names, if anything, for pairs that this route found."""
        return None

    def figures(self, batch: Batch, depth: int) -> dict[str, float]:
        """Return anything worth plotting, measured on one batch."""
        return {}


def best_of_matrix(scores: csr_array, batch: Batch, depth: int) -> Found:
    """Propose the highest entries of a sparse matrix of users by titles."""
    pairs = Pairs.of_matrix(scores)
    allowed = batch.titles.offers.allowed
    usable = (
        allowed[0][pairs.titles] if len(allowed) == 1 else allowed[pairs.spread(batch.audience), pairs.titles]
    )
    seen = Pairs.of_matrix(batch.seen)
    numbered = csr_array(
        (np.arange(1, len(pairs) + 1, dtype=np.int32), scores.indices, scores.indptr), scores.shape
    )
    places = lookup(numbered, seen.rows, seen.titles)
    usable[places[places > 0] - 1] = False
    unseen = pairs.take(usable)
    best = unseen.take(unseen.best(scores.data[usable], depth))
    return Found(best, lambda wanted: lookup(scores, wanted.rows, wanted.titles))


def first_unseen(order: np.ndarray, batch: Batch, depth: int) -> Pairs:
    """Propose the first titles of an order that each user may play and has not seen.

    `order` is one for everyone, or has a row for each region.
    """
    offers = batch.titles.offers
    padded = np.full((len(batch), depth), -1, np.int32)
    for audience in np.unique(batch.audience):
        members = np.flatnonzero(batch.audience == audience)
        # Nobody needs more of the order than their history can use up.
        own = order if order.ndim == 1 else order[offers.regions[audience]]
        usable = own[offers.allowed[audience][own]][: depth + batch.users.lengths.max()]
        seen = Pairs.of_matrix(batch.seen[members][:, usable])
        # A user's n-th unseen title lies n places on, plus one for each seen title that n unseen ones reach.
        unseen_before = seen.titles - seen.places
        near = unseen_before < depth
        skips = np.bincount(seen.rows[near] * depth + unseen_before[near], minlength=len(members) * depth)
        places = np.arange(depth) + skips.reshape(-1, depth).cumsum(axis=1)
        padded[members] = np.append(usable, -1)[np.minimum(places, len(usable))]
    return Pairs.of_padded(padded)


def strongest_link(
    profile: csr_array, pairs: Pairs, link: Callable[[np.ndarray, np.ndarray], np.ndarray]
) -> np.ndarray:
    """Return for each pair the title in the user's `profile` whose weight times `link` to it is highest."""
    lengths = np.diff(profile.indptr)[pairs.rows]
    views = spans(profile.indptr[pairs.rows], lengths)
    options = Pairs.of_lengths(lengths, profile.indices[views])
    strength = profile.data[views] * link(options.titles, options.spread(pairs.titles))
    highest = np.maximum.reduceat(strength, options.starts[:-1])
    winners = np.flatnonzero(strength == options.spread(highest))
    return options.titles[winners[np.searchsorted(winners, options.starts[:-1])]]
