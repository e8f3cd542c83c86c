"""Features of a title alone. Most of them forecast how much it will be viewed."""

import zlib
from functools import partial

import numpy as np

from recsys_dagster.ranking.features.base import FROM_BOTH, FROM_CATALOGUE, Feature, has, log_age
from recsys_dagster.retrieval.titles import Titles, Tokens
from recsys_dagster.retrieval.viewing import SCALES

item = partial(Feature, family="item", per="title", linear=True)


def log_share(titles: Titles, scale: str) -> np.ndarray:
    counts = titles.viewing.popularity[scale]
    return np.log((counts + 0.1) / (counts.sum() + 10))


def share_curve(titles: Titles, scale: str) -> np.ndarray:
    return (log_share(titles, scale) + 5) ** 2  # centred near a share of 1%


def relatives_share(tokens: Tokens, titles: Titles) -> np.ndarray:
    recent = titles.viewing.popularity["h"]
    return np.log(tokens.of_relatives(recent) / (recent.sum() + 1) + 1e-5)


def people_titles(titles: Titles) -> np.ndarray:
    return titles.people.of_relatives(np.ones(len(titles)))


def people_appeal(titles: Titles) -> np.ndarray:
    return titles.people.of_relatives(np.log1p(titles.viewing.viewers)) / (people_titles(titles) + 1)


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
    *(
        item(
            f"curve_{scale}",
            compute=partial(share_curve, scale=scale),
            meaning=f"The square of share_{scale}, so that the prior can treat hits and the tail differently.",
        )
        for scale in ("h/256", "h/16")
    ),
    item(
        "freshness",
        compute=lambda titles: np.exp(-4 * np.nan_to_num(titles.age, nan=np.inf, posinf=np.inf)),
        meaning="1 for a title that has just arrived, and near 0 after one horizon.",
        known=FROM_BOTH,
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
    item(
        "release_age",
        compute=lambda titles: log_age(titles.release_age, 0.01),
        meaning="Log of the horizons since its release or premiere year.",
        known=FROM_CATALOGUE,
        missing="The catalogue gives no release.",
        when=has("released"),
    ),
    item(
        "people_titles",
        compute=lambda titles: np.log1p(people_titles(titles)),
        meaning="Log of how many other titles its people have.",
        known=FROM_CATALOGUE,
        when=has("people"),
    ),
    item(
        "people_appeal",
        compute=people_appeal,
        meaning="Mean log viewers of its people's other titles. It speaks for a title with no view yet.",
        known=FROM_BOTH,
        when=has("people"),
    ),
    item(
        "people_share",
        compute=lambda titles: relatives_share(titles.people, titles),
        meaning="Log of the share of recent views that went to its people's other titles.",
        known=FROM_BOTH,
        when=has("people"),
    ),
    item(
        "genre_share",
        compute=lambda titles: relatives_share(titles.genres, titles),
        meaning="Log of the share of recent views that went to other titles of its genres.",
        known=FROM_BOTH,
        when=has("genre"),
    ),
    item(
        "typicality",
        compute=lambda titles: titles.typicality,
        meaning="Cosine of its text vector with the mean of what is viewed.",
        known=FROM_BOTH,
        missing="It has no card.",
        when=lambda project: project.has_text,
    ),
    item(
        "duration",
        compute=lambda titles: np.log1p(np.maximum(titles.duration, 0)),
        meaning="Log of its duration, in the catalogue's unit.",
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
        linear=False,
        default=False,
    ),
]
