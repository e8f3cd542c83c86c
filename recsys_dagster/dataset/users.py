"""Users and their histories at a cutoff, as arrays: all of them, or one batch."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
from scipy.sparse import csr_array

from recsys_dagster.dataset.pairs import Pairs, spans, starts_of
from recsys_dagster.dataset.titles import Titles, unit_rows

BATCH_USERS = 1000  # fixed, because matrix products vary in their last digits with their shape


@dataclass
class Users:
    """Everyone's histories, one after another, each newest first."""

    traits: dict[str, np.ndarray]
    """One value per user: `code`, `audience`, `has_profile` and, with impressions, `surface` and `device`."""
    starts: np.ndarray
    titles: np.ndarray
    ages: np.ndarray
    """Of each first view, in horizons."""
    devices: np.ndarray

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.starts)

    @classmethod
    def without_history(cls, audiences: np.ndarray, codes: np.ndarray) -> Users:
        """Return a newcomer of each audience."""
        count, nothing = len(codes), np.zeros(0, np.int32)
        traits = {"code": codes, "audience": audiences, "has_profile": np.zeros(count, bool)}
        traits |= dict.fromkeys(("surface", "device"), np.full(count, np.nan, np.float32))
        return cls(traits, np.zeros(count + 1, np.intp), nothing, nothing.astype(np.float32), nothing)

    def take(self, chosen: np.ndarray) -> Users:
        lengths = self.starts[chosen + 1] - self.starts[chosen]
        views = spans(self.starts[chosen], lengths)
        traits = {name: values[chosen] for name, values in self.traits.items()}
        return Users(traits, starts_of(lengths), self.titles[views], self.ages[views], self.devices[views])


def in_batches(codes: np.ndarray) -> list[np.ndarray]:
    return [codes[start : start + BATCH_USERS] for start in range(0, len(codes), BATCH_USERS)]


@dataclass
class Batch:
    """A few users beside the titles: what every route and feature is a function of."""

    users: Users
    titles: Titles
    half_life: float
    """Of the weight of a history's views, in horizons."""
    vectors: dict[str, np.ndarray] = field(default_factory=dict)
    """User vectors by space, filled on need."""

    def __post_init__(self) -> None:
        self.history = Pairs.of_lengths(self.users.lengths, self.users.titles)
        self.audience = self.users.traits["audience"]
        self.region = self.titles.offers.regions[self.audience]
        self.seen = self.history.matrix(np.ones(len(self.history), bool), len(self.titles))
        self.seen.sum_duplicates()
        self.places = self.history.places
        # Ages count from the user's last view: only ratios matter, and a long absence must not underflow.
        ages = self.users.ages
        self.weights = np.exp2((ages[np.arange(len(ages)) - self.places] - ages) / np.float32(self.half_life))

    def __len__(self) -> int:
        return len(self.users)

    def region_lift(self, pairs: Pairs) -> np.ndarray:
        """Return the log of how much more each title is viewed in its user's region than anywhere."""
        return self.titles.viewing.region_lift[pairs.spread(self.region), pairs.titles]

    def profile(self, latest: int, weights: np.ndarray | None = None) -> csr_array:
        """Return users by titles: the weights of each user's `latest` views."""
        kept = self.places < latest
        weights = self.weights if weights is None else weights
        return self.history.take(kept).matrix(weights[kept].astype(np.float32), len(self.titles))

    def latest(self, count: int) -> np.ndarray:
        """Return each user's last titles, newest first, padded with -1."""
        kept = self.places < count
        padded = np.full((len(self), count), -1, np.int32)
        padded[self.history.rows[kept], self.places[kept]] = self.history.titles[kept]
        return padded

    def of_last_view(self, per_view: np.ndarray) -> np.ndarray:
        """Return each user's value at their newest view, or NaN without one."""
        return np.where(
            self.users.lengths > 0, np.append(per_view, np.float32(0))[self.users.starts[:-1]], np.nan
        )

    def user_vectors(self, space: str) -> np.ndarray:
        """Return the decayed mean of each history's vectors at length 1, or zeros for want of any."""
        if space not in self.vectors:
            weights = self.history.matrix(np.maximum(self.weights, np.float32(1e-12)), len(self.titles))
            self.vectors[space] = unit_rows(weights @ self.titles.spaces[space])
        return self.vectors[space]

    def mean(self, per_view: np.ndarray) -> np.ndarray:
        """Return each user's weighted mean of a value per view, leaving out NaNs."""
        known = ~np.isnan(per_view)
        total = self.history.sum(self.weights * known)
        sums = self.history.sum(np.where(known, self.weights * per_view, 0))
        return (sums / np.where(total > 0, total, np.nan)).astype(np.float32)
