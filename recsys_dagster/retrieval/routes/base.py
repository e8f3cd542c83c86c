"""The interface of a retrieval route, and the two common ways to fill it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from recsys_dagster.dataset.pairs import Pairs, lookup
from recsys_dagster.dataset.timeline import Dataset
from recsys_dagster.dataset.titles import Titles
from recsys_dagster.dataset.users import Batch
from recsys_dagster.models.base import Evidence

__all__ = ["Evidence", "Found", "Route", "best_of_matrix", "first_unseen"]


@dataclass(frozen=True)
class Found:
    pairs: Pairs
    """Each user's proposals, best first."""
    score: Callable[[Pairs], np.ndarray]
    """Scores any pairs of the batch, so that a candidate has this route's opinion whoever found it."""


class Route(ABC):
    """A way to propose titles. It keeps only arrays over titles, so that it can be sent to a worker."""

    reason = "Recommended for you"
    """Shown beside a title that this route ranked best. It may hold `{viewed}` and `{shared}`."""

    has_linear_score = False
    """Whether its score is on a scale that suits the ranker's linear prior, as a cosine or a log is."""

    reads_history = False
    """Whether it is a model of histories: tuning may drop it, and it gives its reason only for rows that it raised."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.shared_names = pa.array([], pa.string())  # what `Evidence.shared` indexes

    @abstractmethod
    def fit(self, dataset: Dataset, audience_size: int) -> None:
        """Learn from a dataset. `audience_size` is the number of users who will be searched for."""

    @abstractmethod
    def search(self, batch: Batch, depth: int) -> Found:
        """Propose up to `depth` titles to each user."""

    def propose(self, batch: Batch, depth: int) -> Found:
        """Search, and keep only the titles that the user may get and that the route has a score for."""
        found = self.search(batch, depth)
        return Found(
            found.pairs.take(batch.may_get(found.pairs) & ~np.isnan(found.score(found.pairs))), found.score
        )

    def can_claim(self, titles: Titles, codes: np.ndarray) -> np.ndarray | bool:
        """Return whether `reason` is true of each of these titles, which this route proposed."""
        return True

    def evidence(self, batch: Batch, pairs: Pairs) -> Evidence | None:
        """Return what `reason` names, if anything, for pairs that this route found."""
        return None

    def explain(self, batch: Batch, pairs: Pairs, ranks: np.ndarray) -> Evidence | None:
        """Like `evidence`, for listed pairs to which this route gave these `ranks`."""
        return self.evidence(batch, pairs)

    def nearness(self, batch: Batch, pairs: Pairs) -> np.ndarray | None:
        """Return how near each title is to some title of its user's history, from 0 to 1, if it can tell."""
        return None

    def figures(self, batch: Batch, depth: int) -> dict[str, float]:
        """Return anything worth plotting, measured on one batch."""
        return {}


def best_of_matrix(scores: csr_array, batch: Batch, depth: int) -> Found:
    """Propose the highest entries of a sparse matrix of users by titles."""
    pairs = Pairs.of_matrix(scores)
    usable = batch.may_get_new(pairs)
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
        # Nobody needs more of the order than what they have seen can use up.
        own = order if order.ndim == 1 else order[offers.regions[audience]]
        usable = own[offers.allowed[audience][own]][: depth + np.diff(batch.seen.indptr).max()]
        seen = Pairs.of_matrix(batch.seen[members][:, usable])
        # A user's n-th unseen title lies n places on, plus one for each seen title that n unseen ones reach.
        unseen_before = seen.titles - seen.places
        near = unseen_before < depth
        skips = np.bincount(seen.rows[near] * depth + unseen_before[near], minlength=len(members) * depth)
        places = np.arange(depth) + skips.reshape(-1, depth).cumsum(axis=1)
        padded[members] = np.append(usable, np.int32(-1))[np.minimum(places, len(usable))]
    return Pairs.of_padded(padded)
