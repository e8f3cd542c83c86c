"""How each title was received by those who started it, where the log has grades or repeats."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from recsys_dagster.sources.grades import LIKED
from recsys_dagster.statistics.ranking_metrics import gain_of

if TYPE_CHECKING:
    from recsys_dagster.dataset.users import Users

PRIOR_USERS = 10  # with this many, a title's own figure counts half beside that of all titles


@dataclass
class Reception:
    """One value per title. Each mean is drawn towards that of all titles, so a title without views has that."""

    finishing_rate: np.ndarray
    """The share of those who started it that got to grade 2."""
    mean_grade: np.ndarray

    @classmethod
    def count(cls, started: Users, size: int) -> Reception:
        return cls(
            _means(started.titles, started.grades >= LIKED, size),
            _means(started.titles, started.grades, size),
        )


def worth_of(started: Users, size: int) -> np.ndarray:
    """Return each title's mean gain over that of all titles: 0 if nobody liked it, and 1 if nobody has started it."""
    gains, counts = gain_of(np.maximum(started.grades, 0)), np.bincount(started.titles, minlength=size)
    expected = counts * max(gains.sum(dtype=float), 1) / max(len(gains), 1)
    worth = np.bincount(started.titles, gains, size) / np.maximum(expected, 1e-9)
    worth[counts == 0] = 1
    return worth


@dataclass
class Returning:
    """One value per title, drawn towards that of all titles too."""

    rate: np.ndarray
    """How many times a viewer came back to it, for each horizon since their first view."""
    usual_gap: np.ndarray
    """Between the views of those who came back, in horizons: the geometric mean."""

    @classmethod
    def count(cls, users: Users, size: int) -> Returning:
        returns, first_ages = users.per_view["count"] - 1, users.per_view["first_age"]
        waited = np.bincount(users.titles, first_ages, size)
        usual = (returns.sum() + 1) / (waited.sum() + 1)
        rate = (np.bincount(users.titles, returns, size) + PRIOR_USERS / 2) / (
            waited + PRIOR_USERS / 2 / usual
        )
        again = returns > 0
        gaps = np.maximum((first_ages - users.ages)[again] / returns[again], 1e-3)
        return cls(rate, np.exp(_means(users.titles[again], np.log(gaps), size)))


def _means(titles: np.ndarray, values: np.ndarray, size: int) -> np.ndarray:
    usual = values.sum(dtype=float) / max(len(values), 1)
    counts = np.bincount(titles, minlength=size)
    return ((np.bincount(titles, values, size) + PRIOR_USERS * usual) / (counts + PRIOR_USERS)).astype(
        np.float32
    )
