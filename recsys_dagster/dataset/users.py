"""Users and their histories at a cutoff, as arrays: all of them, or one batch."""

from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from recsys_dagster.dataset.pairs import Pairs, lookup, spans, starts_of
from recsys_dagster.dataset.remembering import Remembering
from recsys_dagster.dataset.titles import TEXT, Titles, unit_rows

PROFILE_VECTOR = "profile_vector"
# What a view says of a taste, by its grade. Only the `started` histories hold 0, and -1, which is the last.
STRENGTHS = np.array([1, 1, 1.5, 2, 0], np.float32)


@dataclass
class Users:
    """Everyone's histories, one after another, each newest first. They hold no skip and no dislike."""

    traits: dict[str, np.ndarray]
    """One value per user: `code`, `audience`, `has_profile` and, with impressions, `surface` and `device`."""
    starts: np.ndarray
    titles: np.ndarray
    ages: np.ndarray
    """Of each first view, in horizons. With repeats, of each last view."""
    devices: np.ndarray
    id_column: pa.Array
    per_view: dict[str, np.ndarray] = field(default_factory=dict)
    """With grades or repeats, `grade`. With repeats also `count`, `first_age` and `may_repeat`."""
    others: dict[str, Users] = field(default_factory=dict)
    """The same users with other histories: with grades or repeats, `disliked`, and `started`, which has titles
    of every grade; with repeats, `plays`, which has a title once for each day that it was viewed."""

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.starts)

    @property
    def grades(self) -> np.ndarray:
        return self.per_view["grade"] if self.per_view else np.ones(len(self.titles), np.int8)

    @property
    def has_rows(self) -> np.ndarray:
        """Whether the log has any row of each user, if only a skip."""
        return np.add.reduce([users.lengths for users in (self, *self.others.values())]) > 0

    @property
    def ids(self) -> np.ndarray:
        """Each user's ID, or None for the unknown user."""
        return self.id_column.to_numpy(zero_copy_only=False)

    @property
    def codes(self) -> np.ndarray:
        """Each user's place in the dataset's users."""
        return self.traits["code"]

    def other(self, name: str) -> Users:
        """Return the same users with one of the `others` for their history, or else with their own."""
        return replace(self.others[name], traits=self.traits) if name in self.others else self

    def take(self, chosen: np.ndarray) -> Users:
        lengths = self.starts[chosen + 1] - self.starts[chosen]
        views = spans(self.starts[chosen], lengths)
        traits = {name: values[chosen] for name, values in self.traits.items()}
        history = (self.titles[views], self.ages[views], self.devices[views])
        per_view = {name: values[views] for name, values in self.per_view.items()}
        others = {name: users.take(chosen) for name, users in self.others.items()}
        return Users(traits, starts_of(lengths), *history, self.id_column.take(chosen), per_view, others)


@dataclass
class Batch(Remembering):
    """A few users beside the titles: what every route and feature is a function of."""

    users: Users
    titles: Titles
    half_life: float
    """Of the weight of a history's views, in horizons."""
    vectors: dict[str, np.ndarray] = field(default_factory=dict)
    """User vectors by space, filled on need."""

    def __post_init__(self) -> None:
        if PROFILE_VECTOR in self.users.traits:
            self.vectors[TEXT] = self.users.traits[PROFILE_VECTOR]
        self.history = Pairs.of_lengths(self.users.lengths, self.users.titles)
        self.audience = self.users.traits["audience"]
        self.region = self.titles.offers.regions[self.audience]
        self.seen = self._marked(self.users)
        """Users by titles: viewed or disliked. A route that looks for new titles passes over these."""
        self._barred = self.history
        if disliked := self.users.others.get("disliked"):
            may_repeat = self.users.per_view.get("may_repeat", np.zeros(len(self.history), bool))
            self._barred = Pairs.of_matrix(self._marked(self.users, ~may_repeat) + self._marked(disliked))
            self.seen = self.seen + self._marked(disliked)
        self.places = self.history.places
        # Ages count from the user's last view: only ratios matter, and a long absence must not underflow.
        ages = self.users.ages
        self.weights = np.exp2((ages[np.arange(len(ages)) - self.places] - ages) / np.float32(self.half_life))
        self.strengths = STRENGTHS[self.users.grades]
        """What each view says of its user's taste, whatever its age."""
        if "count" in self.users.per_view:
            self.strengths *= np.sqrt(self.users.per_view["count"], dtype=np.float32)
        self.weights *= self.strengths

    def __len__(self) -> int:
        return len(self.users)

    def _marked(self, users: Users, marks: np.ndarray | None = None) -> csr_array:
        marks = np.ones(len(users.titles), bool) if marks is None else marks
        matrix = Pairs.of_lengths(users.lengths, users.titles).matrix(marks, len(self.titles))
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        return matrix

    def other(self, name: str) -> Batch:
        """Return these users as if their `started` or `disliked` titles were their history."""
        return self.remembered(name, lambda: Batch(self.users.other(name), self.titles, self.half_life))

    def view_of(self, pairs: Pairs) -> np.ndarray:
        """Return each pair's place in `history`, or -1 if its user has not viewed its title."""
        numbered = self.history.matrix(np.arange(1, len(self.history) + 1, dtype=np.int32), len(self.titles))
        return lookup(numbered, pairs.rows, pairs.titles) - 1

    def may_get(self, pairs: Pairs) -> np.ndarray:
        """Return whether each pair's user may play its title, and their past does not bar it. No pair is given twice.

        A dislike bars a title. So does a view, but with repeats only while the title rests.
        """
        allowed = self.titles.offers.allowed
        usable = (
            allowed[0][pairs.titles]
            if len(allowed) == 1
            else allowed[pairs.spread(self.audience), pairs.titles]
        )
        # Histories are far shorter than proposals, so it is the views that are looked up.
        numbered = pairs.matrix(np.arange(1, len(pairs) + 1, dtype=np.int32), len(self.titles))
        places = lookup(numbered, self._barred.rows, self._barred.titles)
        usable[places[places > 0] - 1] = False
        return usable

    def may_get_new(self, pairs: Pairs) -> np.ndarray:
        """Return whether each pair's user may get its title, and has not viewed it."""
        usable = self.may_get(pairs)
        return usable & (self.view_of(pairs) < 0) if "may_repeat" in self.users.per_view else usable

    def region_lift(self, pairs: Pairs) -> np.ndarray:
        """Return the log of how much more each title is viewed in its user's region than anywhere."""
        return self.titles.viewing.region_lift[pairs.spread(self.region), pairs.titles]

    def profile(self, latest: int, weights: np.ndarray | None = None) -> csr_array:
        """Return users by titles: each user's `latest` views, by their strength times `weights`, or else decayed."""
        kept = self.places < latest
        weights = self.weights if weights is None else weights * self.strengths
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
        """Return each user's vector: their profile's, or their history's decayed mean at length 1, or zeros."""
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
