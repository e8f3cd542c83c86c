"""How a title has been viewed so far. These features forecast whether it will rise or fall."""

from functools import partial

import numpy as np

from recsys_dagster.dataset.titles import Titles
from recsys_dagster.dataset.viewing import SCALES
from recsys_dagster.ranking.features.base import FROM_BOTH, Feature, log_age

item = partial(Feature, family="item", per="title", linear=True)


def log_share(titles: Titles, scale: str) -> np.ndarray:
    counts = titles.viewing.popularity[scale]
    return np.log((counts + 0.1) / (counts.sum() + 10))


FEATURES = [
    *(
        item(
            f"share_{scale}",
            compute=partial(log_share, scale=scale),
            meaning=f"Log of the title's share of views, at a half-life of {scale} (h is the horizon).",
        )
        for scale in SCALES
    ),
    item(
        "viewers",
        compute=lambda titles: np.log(titles.viewing.viewers + 0.5),
        meaning="Log of how many users have viewed it.",
    ),
    item(
        "age",
        compute=lambda titles: log_age(titles.age, 0.01),
        meaning="Log of the horizons since it became available, or else since its first view.",
        known=FROM_BOTH,
        missing="It has neither a date nor a view.",
    ),
    item(
        "unviewed",
        compute=lambda titles: titles.viewing.viewers == 0,
        meaning="1 if nobody has viewed it.",
        when=lambda project: project.items,
    ),
    item(
        "view_age",
        compute=lambda titles: log_age(titles.viewing.mean_age, 0.003),
        meaning="Log of the mean age of its views.",
        missing="It has no view.",
    ),
    item(
        "viewer_activity",
        compute=lambda titles: titles.viewing.viewer_activity,
        meaning="How much longer its recent viewers' histories are than usual, in logs: low for a mass audience.",
    ),
]
