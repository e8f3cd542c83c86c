"""What the catalogue says of a title. It speaks for one with few views, and fades as they come in."""

import zlib
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from recsys_dagster.dataset.titles import Titles, Tokens
from recsys_dagster.ranking.features.base import FROM_BOTH, FROM_CATALOGUE, Feature, has, log_age

KNOWN_VIEWERS = 10  # with this many, the catalogue counts half


def obscurity(titles: Titles) -> np.ndarray:
    return (KNOWN_VIEWERS / (titles.viewing.viewers + KNOWN_VIEWERS)).astype(np.float32)


def faded(titles: Titles, trait: Callable[[Titles], np.ndarray]) -> np.ndarray:
    """Return how far a trait is from that of what is viewed, for as much as views have yet to say."""
    values = trait(titles)
    weights = np.where(np.isnan(values), 0, titles.viewing.popularity["4h"])
    return obscurity(titles) * (values - np.nansum(values * weights) / (weights.sum() + 1e-9))


def fading(name: str, trait: Callable[[Titles], np.ndarray], meaning: str, **about: Any) -> Feature:
    compute = partial(faded, trait=trait)
    meaning = f"{meaning}, less the mean over views, times obscurity."
    return Feature(name, "item", "title", compute, meaning, known=FROM_BOTH, linear=True, **about)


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
    Feature(
        "obscurity",
        "item",
        "title",
        obscurity,
        f"1 for a title that nobody has viewed, a half at {KNOWN_VIEWERS} viewers, and near 0 for a hit.",
        when=lambda project: project.items,
        linear=True,
    ),
    fading(
        "release_age",
        lambda titles: log_age(titles.release_age, 0.01),
        "Log of the horizons since its release or premiere year",
        missing="The catalogue gives no release.",
        when=has("released"),
    ),
    fading(
        "people_titles",
        lambda titles: np.log1p(people_titles(titles)),
        "Log of how many other titles its people have",
        when=has("people"),
    ),
    fading(
        "people_appeal", people_appeal, "Mean log viewers of its people's other titles", when=has("people")
    ),
    fading(
        "people_share",
        lambda titles: relatives_share(titles.people, titles),
        "Log of the share of recent views that went to its people's other titles",
        when=has("people"),
    ),
    fading(
        "genre_share",
        lambda titles: relatives_share(titles.genres, titles),
        "Log of the share of recent views that went to other titles of its genres",
        when=has("genre"),
    ),
    fading(
        "duration",
        lambda titles: np.log1p(np.maximum(titles.duration, 0)),
        "Log of its duration",
        missing="The catalogue gives none.",
        when=has("duration"),
    ),
    Feature(
        "genre",
        "item",
        "title",
        genre_code,
        "A code for its leading genre.",
        known=FROM_CATALOGUE,
        missing="It has no genre.",
        when=has("genre"),
        default=False,
    ),
]
