"""What the choice of `[labels] source` changes in making lists. Each also has its own training and metrics."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from recsys_dagster.dataset.titles import Titles
from recsys_dagster.dataset.users import Batch
from recsys_dagster.project import Project
from recsys_dagster.project.ranking import kept_ranks
from recsys_dagster.ranking.features import Feature, FeatureTable, features_of
from recsys_dagster.ranking.llm_ranker import VectorFeatures
from recsys_dagster.retrieval.merge import Candidates
from recsys_dagster.retrieval.routes import labelled_depth
from recsys_dagster.retrieval.tuned import Tuned


class FeatureSet(Protocol):
    names: list[str]
    routes: list[str | None]
    """The route whose evidence each one weighs."""

    def __call__(self, batch: Batch, candidates: Candidates) -> np.ndarray:
        """Return features by candidates."""


@dataclass(frozen=True)
class LabelSource:
    feature_set: Callable[[Project, Titles, Tuned], FeatureSet]
    definitions: Callable[[Project, Tuned], list[Feature]]
    """The features that the report can describe."""
    kept_ranks: Callable[[Project], int]
    """How many ranks are stored for each user."""


LABEL_SOURCES = {
    "views": LabelSource(FeatureTable.of, features_of, lambda project: kept_ranks(project.list_size)),
    "llm": LabelSource(VectorFeatures.of, lambda project, tuned: [], labelled_depth),
}


def label_source(project: Project) -> LabelSource:
    return LABEL_SOURCES[project.labels.source]
