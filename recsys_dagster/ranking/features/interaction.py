"""Features of a user and a title together."""

from functools import partial

import numpy as np
from scipy.sparse import csr_array

from recsys_dagster.ranking.features.base import FROM_BOTH, NO_HISTORY, Feature, has, log_age
from recsys_dagster.ranking.features.users import history_length, idle_time, taste_for_old, taste_for_popular
from recsys_dagster.retrieval.merge import Candidates
from recsys_dagster.retrieval.pairs import Pairs, lookup
from recsys_dagster.retrieval.similarity import nearest_viewed
from recsys_dagster.retrieval.titles import TEXT
from recsys_dagster.retrieval.users import Batch

interaction = partial(Feature, family="interaction", per="pair", known=FROM_BOTH, linear=True)
LATEST = 200  # views of a history that count


def _matches(profile: csr_array, tokens: csr_array, pairs: Pairs) -> tuple[Pairs, np.ndarray]:
    """Return each candidate's people or genres, and the weight that the user's profile has on each."""
    held = Pairs.of_matrix(tokens[pairs.titles])
    return held, lookup(profile @ tokens, held.spread(pairs.rows), held.titles)


def in_common(batch: Batch, candidates: Candidates, field: str) -> np.ndarray:
    profile = batch.profile(LATEST, np.ones(len(batch.history), np.float32))
    held, views = _matches(profile, getattr(batch.titles, field).matrix, candidates.pairs)
    return np.log1p(held.sum(views))


def affinity(batch: Batch, candidates: Candidates, field: str) -> np.ndarray:
    tokens, profile = getattr(batch.titles, field).matrix, batch.profile(LATEST)
    held, weights = _matches(profile, tokens, candidates.pairs)
    everyone = batch.titles.viewing.popularity["4h"]
    usual = (tokens.T @ everyone / (everyone.sum() + 1)).astype(np.float32)
    expected = held.spread(candidates.pairs.spread(profile.sum(axis=1))) * usual[held.titles]
    return held.sum(np.log((weights + 0.5) / (expected + 0.5))) / np.sqrt(np.maximum(held.lengths, 1))


def text_affinity(batch: Batch, candidates: Candidates) -> np.ndarray:
    pairs, titles = candidates.pairs, batch.titles
    shared_by_all = titles.typicality[pairs.titles] * pairs.spread(
        batch.user_vectors(TEXT) @ titles.typical_text
    )
    return candidates.scores[TEXT] - shared_by_all


def same_wave(batch: Batch, candidates: Candidates) -> np.ndarray:
    pairs, latest = candidates.pairs, batch.latest(6)
    ages = np.append(np.nan_to_num(batch.titles.age, nan=1e6), np.float32(1e6))  # and for the padding
    own, total = np.nan_to_num(batch.titles.age[pairs.titles], nan=-1e6), np.zeros(len(pairs), np.float32)
    for place, viewed in enumerate(latest.T, 1):
        total += np.exp(-16 * np.minimum(np.abs(pairs.spread(ages[viewed]) - own), 2)) / place**0.5
    return total


def era_gap(batch: Batch, candidates: Candidates) -> np.ndarray:
    pairs = candidates.pairs
    return np.abs(log_age(batch.titles.release_age[pairs.titles], 0.1) - pairs.spread(taste_for_old(batch)))


def popularity_gap(batch: Batch, candidates: Candidates) -> np.ndarray:
    viewers = batch.titles.viewing.viewers[candidates.pairs.titles].astype(np.float32)
    return np.abs(np.log(viewers + 0.5) - candidates.pairs.spread(taste_for_popular(batch)))


def activity_match(batch: Batch, candidates: Candidates) -> np.ndarray:
    pairs = candidates.pairs
    return batch.titles.viewing.viewer_activity[pairs.titles] * pairs.spread(history_length(batch) - 2)


def age_over_absence(batch: Batch, candidates: Candidates) -> np.ndarray:
    return log_age(batch.titles.age[candidates.pairs.titles], 0.01) - candidates.pairs.spread(
        idle_time(batch)
    )


FEATURES = [
    interaction(
        "people_in_common",
        compute=partial(in_common, field="people"),
        meaning="Log of how often the title's people appear in the history.",
        when=has("people"),
    ),
    interaction(
        "people_affinity",
        compute=partial(affinity, field="people"),
        meaning="How much more of the user's recent viewing than of everyone's went to the title's people.",
        when=has("people"),
    ),
    interaction(
        "genres_in_common",
        compute=partial(in_common, field="genres"),
        meaning="Log of how often the title's genres appear in the history.",
        when=has("genre"),
        default=False,
    ),
    interaction(
        "genre_affinity",
        compute=partial(affinity, field="genres"),
        meaning="The user's recent shares of the title's genres, over everyone's, in logs.",
        when=has("genre"),
    ),
    interaction(
        "text_affinity",
        compute=text_affinity,
        meaning="The text cosine, less the part that any typical user and title have in common.",
        missing="The user or the title has no text vector.",
        when=lambda project: project.has_text and project.retrieval.routes.get(TEXT) != 0,
    ),
    interaction(
        "nearest_viewed",
        compute=lambda batch, candidates: nearest_viewed(batch, TEXT, candidates.pairs)[1],
        meaning="The highest text cosine with any of the user's last ten titles.",
        missing="The title, or each of those, has no text vector.",
        when=lambda project: project.has_text,
        default=False,
    ),
    interaction(
        "same_wave",
        compute=same_wave,
        meaning="How many of the user's last titles arrived at about the same time as this one.",
        when=lambda project: project.items,
    ),
    interaction(
        "era_gap",
        compute=era_gap,
        meaning="How far the time since its release is from taste_for_old.",
        missing="The title, or all of the history, has no release.",
        when=has("released"),
    ),
    interaction(
        "popularity_gap",
        compute=popularity_gap,
        meaning="How far its log viewers are from taste_for_popular.",
        missing=NO_HISTORY,
    ),
    interaction(
        "activity_match",
        compute=activity_match,
        meaning="Positive when a heavy user meets a title of heavy users, or a light user one of light users.",
    ),
    interaction(
        "age_over_absence",
        compute=age_over_absence,
        meaning="Log of its age over the user's idle time: negative if it arrived since their last visit.",
        missing="The user has no history, or the title no age.",
    ),
]
