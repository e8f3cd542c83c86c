"""Features of a user alone. They order nothing by themselves, but tell the trees which evidence to trust."""

from functools import partial

import numpy as np

from recsys_dagster.dataset.users import Batch
from recsys_dagster.ranking.features.base import FROM_BOTH, NO_HISTORY, Feature, has, log_age

user = partial(Feature, family="user", per="user", missing=NO_HISTORY)


def history_length(batch: Batch) -> np.ndarray:
    return np.log1p(batch.users.lengths, dtype=np.float32)


def activity(batch: Batch) -> np.ndarray:
    return history_length(batch) - 2  # about 0 for six titles


def idle_time(batch: Batch) -> np.ndarray:
    return log_age(batch.of_last_view(batch.users.ages), 0.003)


def taste_for_new(batch: Batch) -> np.ndarray:
    return -batch.mean(log_age(batch.titles.age[batch.history.titles] - batch.users.ages, 0.03))


def taste_for_old(batch: Batch) -> np.ndarray:
    return batch.mean(log_age(batch.titles.release_age[batch.history.titles] - batch.users.ages, 0.1))


def taste_for_popular(batch: Batch) -> np.ndarray:
    return batch.mean(np.log(batch.titles.viewing.viewers[batch.history.titles] + 0.5))


FEATURES = [
    user(
        "history_length",
        compute=history_length,
        meaning="Log of the titles viewed.",
        missing="Never missing.",
    ),
    user("idle_time", compute=idle_time, meaning="Log of the horizons since the user last began a title."),
    user("taste_for_popular", compute=taste_for_popular, meaning="Mean log viewers of the titles viewed."),
    user(
        "taste_for_new",
        compute=taste_for_new,
        meaning="Minus the mean log age that titles had when the user viewed them.",
        known=FROM_BOTH,
    ),
    user(
        "taste_for_old",
        compute=taste_for_old,
        meaning="Mean log time from a title's release to the user's view of it.",
        known=FROM_BOTH,
        missing="No title of the history has a release.",
        when=has("released"),
    ),
]
