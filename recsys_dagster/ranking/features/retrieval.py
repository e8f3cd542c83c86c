"""What the routes thought of a candidate."""

from functools import partial

import numpy as np

from recsys_dagster.dataset.users import Batch
from recsys_dagster.project import Project
from recsys_dagster.ranking.features.base import FROM_BOTH, Feature
from recsys_dagster.retrieval.merge import NOT_FOUND, Candidates
from recsys_dagster.retrieval.routes import routes_of

retrieval = partial(Feature, family="retrieval", per="pair", known=FROM_BOTH)


def route_score(batch: Batch, candidates: Candidates, route: str) -> np.ndarray:
    return candidates.scores[route]


def route_rank(batch: Batch, candidates: Candidates, route: str) -> np.ndarray:
    ranks = candidates.ranks[route]
    return np.where(ranks == NOT_FOUND, np.uint16(9999), ranks)


def route_count(batch: Batch, candidates: Candidates) -> np.ndarray:
    return np.add.reduce([ranks != NOT_FOUND for ranks in candidates.ranks.values()], dtype=np.uint8)


def route_features(project: Project) -> list[Feature]:
    features = [retrieval("routes", compute=route_count, meaning="How many routes proposed the title.")]
    for route in routes_of(project):
        name = route.name
        features += [
            retrieval(
                f"{name}_score",
                compute=partial(route_score, route=name),
                meaning=f"The score of the {name} route, whichever route proposed the title.",
                missing="In a vector space: the user or the title has no vector.",
                linear=route.has_linear_score,
            ),
            retrieval(
                f"{name}_rank",
                compute=partial(route_rank, route=name),
                meaning=f"The title's rank in the {name} route, or 9999 if that did not propose it.",
            ),
        ]
    return features
