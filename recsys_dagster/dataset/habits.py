"""How often and how lately each user has viewed each title of their history. It needs repeats."""

from dataclasses import dataclass

import numpy as np

from recsys_dagster.dataset.pairs import Pairs
from recsys_dagster.dataset.users import Batch


@dataclass(frozen=True)
class Visits:
    """A visit is a day on which a user viewed anything. Each array has a value for each view of the history."""

    since_last: np.ndarray
    """How many visits the user has made since they last viewed it."""
    since_first: np.ndarray
    share: np.ndarray
    """The mean share that it had of the visits that held it."""


def frequency(batch: Batch, half_life: float) -> np.ndarray:
    """Return for each view of the history its days viewed, each counting half after `half_life` horizons."""
    weights = np.exp2(np.maximum(batch.users.others["plays"].ages / np.float32(-half_life), -60))
    return np.bincount(_plays(batch)[1], weights, len(batch.history)).astype(np.float32)


def visits(batch: Batch) -> Visits:
    return batch.remembered("visits", lambda: _visits(batch))


def _visits(batch: Batch) -> Visits:
    (plays, views), count = _plays(batch), len(batch.history)
    days = np.floor(batch.users.others["plays"].ages * batch.titles.horizon_days - 1e-3)
    visit = np.cumsum((np.diff(days, prepend=-1) != 0) | (plays.places == 0))
    visits_ago = (visit - visit[np.arange(len(plays)) - plays.places]).astype(np.float32)
    since_last, since_first = np.full(count, np.inf, np.float32), np.zeros(count, np.float32)
    np.minimum.at(since_last, views, visits_ago)
    np.maximum.at(since_first, views, visits_ago)
    shares = np.bincount(views, 1 / np.bincount(visit)[visit], count)
    return Visits(since_last, since_first, shares / batch.users.per_view["count"])


def _plays(batch: Batch) -> tuple[Pairs, np.ndarray]:
    """Return a pair for each day that a title was viewed, newest first, and its place in the history."""

    def find() -> tuple[Pairs, np.ndarray]:
        users = batch.users.others["plays"]
        plays = Pairs.of_lengths(users.lengths, users.titles)
        return plays, batch.view_of(plays)

    return batch.remembered("days viewed", find)
