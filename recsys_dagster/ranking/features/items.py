"""Features of a title alone."""

import zlib
from functools import partial

import numpy as np

from recsys_dagster.ranking.features.base import FROM_BOTH, FROM_CATALOGUE, Feature, has
from recsys_dagster.retrieval.titles import SCALES, Titles

item = partial(Feature, family="item", per="title")


def log_share(titles: Titles, scale: str) -> np.ndarray:
    counts = titles.popularity[scale]
    return np.log((counts + 0.1) / (counts.sum() + 10))


def genre_code(titles: Titles) -> np.ndarray:
    """A hash of the name, so that a genre has the same code at every cutoff."""
    codes = [zlib.crc32(name.encode()) % 65536 for name in titles.genres.names.to_pylist()]
    return np.array([*codes, np.nan])[titles.genres.first]


FEATURES = [
    *(
        item(
            f"share_{scale}",
            compute=partial(log_share, scale=scale),
            meaning=f"Log of the title's share of first views, at a half-life of {scale} (h is the horizon).",
        )
        for scale in SCALES
    ),
    item(
        "viewers",
        compute=lambda titles: np.log(titles.viewers + 0.5),
        meaning="Log of how many users viewed it.",
    ),
    item(
        "age",
        compute=lambda titles: np.log(titles.age + 0.01),
        meaning="Log of the horizons since it became available, or else since its first view.",
        known=FROM_BOTH,
        missing="It has neither a date nor a view.",
    ),
    item(
        "release_age",
        compute=lambda titles: np.log(np.maximum(titles.release_age, 0) + 0.01),
        meaning="Log of the horizons since its release or premiere year.",
        known=FROM_CATALOGUE,
        missing="The catalogue gives no release.",
        when=has("released"),
    ),
    item(
        "duration",
        compute=lambda titles: titles.duration,
        meaning="Its duration, in the catalogue's unit.",
        known=FROM_CATALOGUE,
        missing="The catalogue gives none.",
        when=has("duration"),
    ),
    item(
        "genre",
        compute=genre_code,
        meaning="A code for its leading genre.",
        known=FROM_CATALOGUE,
        missing="It has no genre.",
        when=has("genre"),
    ),
]
