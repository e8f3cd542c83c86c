"""Features of a user alone."""

from functools import partial

import numpy as np

from recsys_dagster.ranking.features.base import NO_HISTORY, Feature
from recsys_dagster.retrieval.users import Batch

user = partial(Feature, family="user", per="user")


def idle_time(batch: Batch) -> np.ndarray:
    users = batch.users
    return np.where(users.lengths > 0, np.log(np.append(users.ages, 0)[users.starts[:-1]] + 0.003), np.nan)


FEATURES = [
    user(
        "history_length",
        compute=lambda batch: np.log1p(batch.users.lengths),
        meaning="Log of the titles viewed.",
    ),
    user(
        "idle_time",
        compute=idle_time,
        meaning="Log of the horizons since the last first view.",
        missing=NO_HISTORY,
    ),
]
