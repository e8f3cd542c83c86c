"""Features of the people and genres that a title has in common with a user's history."""

from functools import partial

import numpy as np
from scipy.sparse import csr_array

from recsys_dagster.dataset.pairs import Pairs, lookup
from recsys_dagster.dataset.users import Batch
from recsys_dagster.ranking.features.base import has
from recsys_dagster.ranking.features.catalogue import obscurity
from recsys_dagster.ranking.features.interaction import interaction
from recsys_dagster.retrieval.merge import Candidates

LATEST = 1000  # views of a history that count


def _matches(
    batch: Batch, candidates: Candidates, field: str, weights: np.ndarray | None
) -> tuple[Pairs, np.ndarray]:
    """Return each candidate's people or genres, and the weight of the user's views that have each."""
    tokens: csr_array = getattr(batch.titles, field).matrix
    held = candidates.remembered(field, lambda: Pairs.of_matrix(tokens[candidates.pairs.titles]))
    return held, lookup(
        batch.profile(LATEST, weights) @ tokens, held.spread(candidates.pairs.rows), held.titles
    )


def _counts(batch: Batch, candidates: Candidates, field: str) -> tuple[Pairs, np.ndarray]:
    ones = np.ones(len(batch.history), np.float32)
    return candidates.remembered(f"{field} counts", lambda: _matches(batch, candidates, field, ones))


def in_common(batch: Batch, candidates: Candidates, field: str) -> np.ndarray:
    held, views = _counts(batch, candidates, field)
    return np.log1p(held.sum(views))


def affinity(batch: Batch, candidates: Candidates, field: str) -> np.ndarray:
    return candidates.remembered(f"{field} affinity", lambda: _affinity(batch, candidates, field))


def _affinity(batch: Batch, candidates: Candidates, field: str) -> np.ndarray:
    held, weights = _matches(batch, candidates, field, None)
    everyone = batch.titles.viewing.popularity["4h"]
    usual = (getattr(batch.titles, field).matrix.T @ everyone / (everyone.sum() + 1)).astype(np.float32)
    total = batch.history.sum(batch.weights * (batch.places < LATEST)).astype(np.float32)
    expected = held.spread(candidates.pairs.spread(total)) * usual[held.titles]
    return held.sum(np.log((weights + 0.5) / (expected + 0.5))) / np.sqrt(np.maximum(held.lengths, 1))


def obscure_from_known_people(batch: Batch, candidates: Candidates) -> np.ndarray:
    return affinity(batch, candidates, "people") * obscurity(batch.titles)[candidates.pairs.titles]


def new_from_known_people(batch: Batch, candidates: Candidates) -> np.ndarray:
    held, views = _counts(batch, candidates, "people")
    return (held.sum(views) > 0) * np.nan_to_num(np.exp(-batch.titles.age[candidates.pairs.titles]))


FEATURES = [
    interaction(
        "people_in_common",
        compute=partial(in_common, field="people"),
        meaning="Log of how often the title's people appear in the history.",
        when=has("people"),
        route="people",
    ),
    interaction(
        "people_affinity",
        compute=partial(affinity, field="people"),
        meaning="How much more of the user's recent viewing than of everyone's went to the title's people.",
        when=has("people"),
        route="people",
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
        "obscure_from_known_people",
        compute=obscure_from_known_people,
        meaning="people_affinity times obscurity: a followed name matters most where little else is known.",
        when=has("people"),
        route="people",
    ),
    interaction(
        "new_from_known_people",
        compute=new_from_known_people,
        meaning="Near 1 for a new title by people in the user's history, else 0.",
        when=has("people"),
        route="people",
    ),
]
