"""Features of a user and a title together."""

from functools import partial

import numpy as np

from recsys_dagster.dataset import hot_titles
from recsys_dagster.dataset.similarity import nearest_viewed
from recsys_dagster.dataset.titles import TEXT
from recsys_dagster.dataset.users import Batch
from recsys_dagster.project import Project
from recsys_dagster.ranking.features.base import FROM_BOTH, FROM_VIEWS, NO_HISTORY, Feature, log_age
from recsys_dagster.ranking.features.users import (
    activity,
    idle_time,
    taste_for_popular,
)
from recsys_dagster.retrieval.merge import Candidates

interaction = partial(Feature, family="interaction", per="pair", known=FROM_BOTH, linear=True)


def has_text_route(project: Project) -> bool:
    return project.has_text and project.retrieval.routes.get(TEXT) != 0


def text_affinity(batch: Batch, candidates: Candidates) -> np.ndarray:
    return candidates.remembered("text affinity", lambda: _text_affinity(batch, candidates))


def _text_affinity(batch: Batch, candidates: Candidates) -> np.ndarray:
    pairs, titles = candidates.pairs, batch.titles
    shared_by_all = titles.typicality[pairs.titles] * pairs.spread(
        batch.user_vectors(TEXT) @ titles.typical_text
    )
    return candidates.scores[TEXT] - shared_by_all


def nearest(batch: Batch, candidates: Candidates) -> np.ndarray:
    return candidates.remembered("nearest", lambda: nearest_viewed(batch, TEXT, candidates.pairs)[1])


def audience_lift(batch: Batch, candidates: Candidates) -> np.ndarray:
    hot, pairs = batch.titles.hot, candidates.pairs
    lifts = batch.profile(hot_titles.LATEST, np.ones(len(batch.history), np.float32)) @ hot.lift
    lifts /= np.sqrt(np.minimum(batch.users.lengths, hot_titles.LATEST) + 2)[
        :, None
    ]  # views are not independent
    return lifts[pairs.rows, hot.columns[pairs.titles]]


def same_wave(batch: Batch, candidates: Candidates) -> np.ndarray:
    pairs, latest = candidates.pairs, batch.latest(6)
    ages = np.append(np.nan_to_num(batch.titles.age, nan=1e6), np.float32(1e6))  # and for the padding
    own, total = np.nan_to_num(batch.titles.age[pairs.titles], nan=-1e6), np.zeros(len(pairs), np.float32)
    for place, viewed in enumerate(latest.T, 1):
        total += np.exp(-16 * np.minimum(np.abs(pairs.spread(ages[viewed]) - own), 2)) / place**0.5
    return total


def popularity_gap(batch: Batch, candidates: Candidates) -> np.ndarray:
    viewers = batch.titles.viewing.viewers[candidates.pairs.titles].astype(np.float32)
    return np.abs(np.log(viewers + 0.5) - candidates.pairs.spread(taste_for_popular(batch)))


def activity_match(batch: Batch, candidates: Candidates) -> np.ndarray:
    pairs = candidates.pairs
    return batch.titles.viewing.viewer_activity[pairs.titles] * pairs.spread(activity(batch))


def age_over_absence(batch: Batch, candidates: Candidates) -> np.ndarray:
    return log_age(batch.titles.age[candidates.pairs.titles], 0.01) - candidates.pairs.spread(
        idle_time(batch)
    )


FEATURES = [
    interaction(
        "text_affinity",
        compute=text_affinity,
        meaning="The text cosine, less the part that any typical user and title have in common.",
        missing="The user or the title has no text vector.",
        when=has_text_route,
        route=TEXT,
    ),
    interaction(
        "text_by_activity",
        compute=lambda batch, candidates: (
            text_affinity(batch, candidates) * candidates.pairs.spread(activity(batch))
        ),
        meaning="text_affinity times the log history length: a longer history says more of a taste.",
        missing="The user or the title has no text vector.",
        when=has_text_route,
        route=TEXT,
    ),
    interaction(
        "nearest_viewed",
        compute=nearest,
        meaning="The highest text cosine with any of the user's last ten titles.",
        missing="The title, or each of those, has no text vector.",
        when=lambda project: project.has_text,
        route=TEXT,
    ),
    interaction(
        "near_twin",
        compute=lambda batch, candidates: np.fmax(nearest(batch, candidates) - np.float32(0.6), 0),
        meaning="How far nearest_viewed is above 0.6, as for a sequel.",
        when=lambda project: project.has_text,
        route=TEXT,
    ),
    interaction(
        "audience_lift",
        compute=audience_lift,
        meaning="For the 64 titles of the moment: how much more than others those with this history pick it. Else 0.",
        known=FROM_VIEWS,
    ),
    interaction(
        "same_wave",
        compute=same_wave,
        meaning="How many of the user's last titles arrived at about the same time as this one.",
        when=lambda project: project.items,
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
