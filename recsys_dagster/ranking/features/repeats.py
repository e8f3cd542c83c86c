"""Features of titles that a user may get again."""

from collections.abc import Callable
from functools import partial

import numpy as np

from recsys_dagster.dataset.habits import frequency, visits
from recsys_dagster.dataset.reception import Returning
from recsys_dagster.dataset.titles import Titles
from recsys_dagster.dataset.users import Batch
from recsys_dagster.project import Project
from recsys_dagster.ranking.features.base import Feature, log_age
from recsys_dagster.retrieval.merge import Candidates

NOT_VIEWED = "The user has not viewed the title."


def has_repeats(project: Project) -> bool:
    return project.ranking.repeats


with_repeats = partial(Feature, when=has_repeats, linear=True)


def views_of(batch: Batch, candidates: Candidates) -> np.ndarray:
    return candidates.remembered("views", lambda: batch.view_of(candidates.pairs))


def own(name: str, per_view: Callable[[Batch], np.ndarray], meaning: str) -> Feature:
    """Return a feature of the user's own views of a title."""
    compute = partial(_of_candidates, per_view=per_view)
    return with_repeats(name, "interaction", "pair", compute, meaning, missing=NOT_VIEWED)


def _of_candidates(
    batch: Batch, candidates: Candidates, per_view: Callable[[Batch], np.ndarray]
) -> np.ndarray:
    return np.append(per_view(batch), np.nan)[views_of(batch, candidates)]


def returning(titles: Titles) -> Returning:
    assert titles.returning
    return titles.returning


def usual_gap(batch: Batch) -> np.ndarray:
    """The title's usual gap counts as one of the user's own."""
    users, of_title = batch.users, returning(batch.titles).usual_gap[batch.history.titles]
    return (users.per_view["first_age"] - users.ages + of_title) / users.per_view["count"]


def lateness(batch: Batch) -> np.ndarray:
    """By the middle of the window."""
    return np.log((batch.users.ages + 0.5) / usual_gap(batch))


def loyalty(batch: Batch) -> np.ndarray:
    returns, chances = (
        batch.history.sum(batch.users.per_view["count"] - 1),
        batch.history.sum(visits(batch).since_first),
    )
    return batch.history.spread(np.log((returns + 1) / (chances + 6)))


FEATURES = [
    with_repeats(
        "is_repeat",
        "interaction",
        "pair",
        lambda batch, candidates: views_of(batch, candidates) >= 0,
        "1 if the user has viewed the title.",
    ),
    own(
        "own_frequency",
        lambda batch: np.log(frequency(batch, 4) + 0.03),
        "Log of the days on which the user viewed it, at a half-life of 4h.",
    ),
    own(
        "own_recent_frequency",
        lambda batch: np.log(frequency(batch, 1) + 0.03),
        "The same at a half-life of h.",
    ),
    own(
        "own_recency",
        lambda batch: log_age(batch.users.ages, 0.05),
        "Log of the horizons since they last viewed it.",
    ),
    own(
        "own_visits_since",
        lambda batch: np.log1p(visits(batch).since_last),
        "Log of the days since then on which they viewed anything.",
    ),
    own(
        "own_gap",
        lambda batch: np.log(usual_gap(batch)),
        "Log of their usual gap between views of it, drawn towards that of all its viewers.",
    ),
    own("own_lateness", lateness, "Log of the time since they last viewed it, over that gap."),
    own("own_overdue", lambda batch: np.maximum(lateness(batch), 0), "The same, but at least 0."),
    own(
        "own_share",
        lambda batch: np.log(visits(batch).share),
        "Log of its share of all that they viewed on those days: low for one of a large basket.",
    ),
    own(
        "own_loyalty", loyalty, "Log of how often this user comes back to any title, on a day that they view."
    ),
    own(
        "own_return_rate",
        lambda batch: np.log(returning(batch.titles).rate[batch.history.titles]),
        "Log of how often any viewer comes back to this title, per horizon.",
    ),
    own(
        "own_popularity",
        lambda batch: np.log(batch.titles.viewing.popularity["h/4"][batch.history.titles] + 0.1),
        "Its log popularity, which matters less for a habit than for a new title.",
    ),
]
