"""The features that a project's ranker sees, and their values for a batch."""

from collections.abc import Sequence

import numpy as np

from recsys_dagster.dataset.titles import Titles
from recsys_dagster.dataset.users import Batch
from recsys_dagster.errors import UserError, refuse_clashes, suggestion
from recsys_dagster.plugins import load_plugin
from recsys_dagster.project import Project
from recsys_dagster.ranking.features import (
    catalogue,
    context,
    grades,
    in_common,
    interaction,
    items,
    repeats,
    users,
)
from recsys_dagster.ranking.features.base import Feature, Roles
from recsys_dagster.ranking.features.retrieval import ROUTE_COUNT, route_features
from recsys_dagster.retrieval.merge import Candidates
from recsys_dagster.retrieval.routes import routes_of
from recsys_dagster.retrieval.tuned import UNTUNED, Tuned

__all__ = ["Feature", "FeatureTable", "all_features", "features_of", "roles_of"]

KEY_COLUMNS = (
    "cutoff",
    "user_id",
    "series",
    "label",
    "ideal_dcg",
    "weight",
    "is_sampled",
    "user_code",
    "title_code",
)


def all_features(project: Project) -> list[Feature]:
    """Return every built-in definition, whether or not it is in use, with those of the project's routes."""
    return [
        *users.FEATURES,
        *items.FEATURES,
        *catalogue.FEATURES,
        *in_common.FEATURES,
        *interaction.FEATURES,
        *grades.FEATURES,
        *repeats.FEATURES,
        ROUTE_COUNT,
        *(feature for route in routes_of(project) for feature in route_features(route)),
        *context.FEATURES,
    ]


def features_of(project: Project, tuned: Tuned = UNTUNED) -> list[Feature]:
    """Return the features in use. They follow from the project file and its tuning, and from no cutoff's data."""
    settings, defined = project.ranking, all_features(project)
    own = [load_plugin(project, name, Feature) for name in settings.features if ":" in name]
    known = {name for feature in defined for name in (feature.name, feature.family)}
    for name in (*settings.features, *settings.without):
        if ":" not in name and name not in known:
            raise UserError(f"[ranking] names no feature or family {name!r}. {suggestion(name, known)}")
    chosen = [
        feature
        for feature in defined
        if (feature.name in settings.features or (feature.default and feature.family in settings.features))
        and not {feature.name, feature.family} & set(settings.without)
        and feature.route not in tuned.unused
    ]
    features = [feature for feature in (*chosen, *own) if feature.when(project)]
    refuse_clashes((feature.name for feature in features), KEY_COLUMNS)
    if not features:
        raise UserError("[ranking] features and without leave the ranker no feature.")
    return features


def roles_of(features: Sequence[Feature]) -> Roles:
    trends = [feature.name for feature in features if feature in items.FEATURES]
    traits = [feature.name for feature in features if feature in catalogue.FEATURES and feature.linear]
    trends += [feature.name for feature in features if feature in grades.FEATURES and feature.per == "title"]
    by_route = [f"{route}_{part}" for route in ("popularity", "new") for part in ("score", "rank")]
    return Roles([feature.name for feature in features if feature.linear], trends + traits + by_route, trends)


class FeatureTable:
    """Computes features at one cutoff. Those of titles are worked out once, for all batches."""

    def __init__(self, features: Sequence[Feature], titles: Titles) -> None:
        self.features, self.names = features, [feature.name for feature in features]
        self.routes = [feature.route for feature in features]
        self.per_title = {
            feature.name: feature.compute(titles).astype(np.float32)
            for feature in features
            if feature.per == "title"
        }

    @classmethod
    def of(cls, project: Project, titles: Titles, tuned: Tuned) -> FeatureTable:
        return cls(features_of(project, tuned), titles)

    def __call__(self, batch: Batch, candidates: Candidates) -> np.ndarray:
        """Return features by candidates."""
        pairs = candidates.pairs
        values = np.empty((len(self.features), len(pairs)), np.float32)
        titles = pairs.titles.astype(np.intp)
        for feature, row in zip(self.features, values, strict=True):
            if feature.per == "title":
                self.per_title[feature.name].take(titles, out=row, mode="clip")
            elif feature.per == "user":
                row[:] = pairs.spread(feature.compute(batch).astype(np.float32))
            else:
                row[:] = feature.compute(batch, candidates)
        return values
