"""What the routes thought of a candidate."""

from functools import partial
from typing import Any

import numpy as np

from recsys_dagster.dataset.users import Batch
from recsys_dagster.models.covisitation import Walk
from recsys_dagster.models.ease import Ease
from recsys_dagster.models.factorisation import Factorisation
from recsys_dagster.ranking.features.base import FROM_BOTH, Feature
from recsys_dagster.ranking.features.repeats import NOT_VIEWED, has_repeats, views_of
from recsys_dagster.ranking.features.users import activity
from recsys_dagster.retrieval.merge import NOT_FOUND, Candidates
from recsys_dagster.retrieval.routes import Route

retrieval = partial(Feature, family="retrieval", per="pair", known=FROM_BOTH)
NO_OPINION = "The route knows too little of the user or the title."


def score(batch: Batch, candidates: Candidates, route: str) -> np.ndarray:
    return candidates.scores[route]


def rank(batch: Batch, candidates: Candidates, route: str) -> np.ndarray:
    ranks = candidates.ranks[route]
    return np.where(ranks == NOT_FOUND, np.uint16(9999), ranks)


def strength(batch: Batch, candidates: Candidates, route: str) -> np.ndarray:
    return np.sqrt(np.fmax(candidates.scores[route], 0))


def of_best(batch: Batch, candidates: Candidates, route: str) -> np.ndarray:
    pairs, scores = candidates.pairs, np.fmax(candidates.scores[route], 0)
    best = np.maximum.reduceat(np.append(scores, np.float32(0)), pairs.starts[:-1])
    return np.log(scores / pairs.spread(best + np.float32(1e-9)) + np.float32(0.1))


def lift(batch: Batch, candidates: Candidates, route: str) -> np.ndarray:
    """Weak links are cut, so a missing one says nothing."""
    pairs, scores, counts = candidates.pairs, candidates.scores[route], batch.titles.viewing.popularity["4h"]
    # What a link keeps of its title's popularity.
    usual = batch.titles.remembered(
        "link", lambda: ((counts / (counts.sum() + 10) + 1e-4) ** 0.6).astype(np.float32)
    )
    total, usual = pairs.sum(scores), usual[pairs.titles]
    expected = usual * pairs.spread((total / (pairs.sum(usual) + 1e-9)).astype(np.float32))
    damping = pairs.spread((0.3 * total / np.maximum(pairs.lengths, 1) + 1e-9).astype(np.float32))
    return np.log(np.maximum((scores + damping) / (expected + damping), 1))


def for_repeat(batch: Batch, candidates: Candidates, route: str) -> np.ndarray:
    return np.where(views_of(batch, candidates) >= 0, of_best(batch, candidates, route), np.nan)


def by_activity(batch: Batch, candidates: Candidates, route: str) -> np.ndarray:
    return candidates.scores[route] * candidates.pairs.spread(activity(batch))


def route_count(batch: Batch, candidates: Candidates) -> np.ndarray:
    return np.add.reduce([ranks != NOT_FOUND for ranks in candidates.ranks.values()], dtype=np.uint8)


ROUTE_COUNT = retrieval("routes", compute=route_count, meaning="How many routes proposed the title.")


def route_features(route: Route) -> list[Feature]:
    name, kind = route.name, getattr(route, "kind", object)
    about: dict[Any, dict[str, Any]] = {
        score: {
            "meaning": f"The score of the {name} route, whichever route proposed the title.",
            "missing": NO_OPINION,
            "linear": route.has_linear_score,
        },
        rank: {"meaning": f"The title's rank in the {name} route, or 9999 if that did not propose it."},
    }
    # These scores add up over a history, on no fixed scale.
    if issubclass(kind, Walk):
        meaning = f"Log of {name}_score over what popularity alone would give it, or 0 if that is more."
        about[lift] = {"meaning": meaning, "linear": True}
    if kind is Ease:
        about[strength] = {"meaning": f"The square root of {name}_score, or 0.", "linear": True}
        about[of_best] = {"meaning": f"Log of {name}_score over the user's highest.", "linear": True}
        # It was fitted to the user's own view of such a title, so its score means something else there.
        meaning = f"{name}_of_best, for a title that the user has viewed."
        about[for_repeat] = {"meaning": meaning, "missing": NOT_VIEWED, "linear": True, "when": has_repeats}
    if issubclass(kind, Factorisation):
        meaning = f"{name}_score times the log history length."
        about[by_activity] = {"meaning": meaning, "missing": NO_OPINION, "linear": True}
    return [
        retrieval(f"{name}_{compute.__name__}", compute=partial(compute, route=name), route=name, **fields)
        for compute, fields in about.items()
    ]
