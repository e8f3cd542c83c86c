"""Features that need a log with grades."""

from functools import partial

import numpy as np

from recsys_dagster.dataset.reception import Reception
from recsys_dagster.dataset.titles import Titles
from recsys_dagster.dataset.users import Batch
from recsys_dagster.ranking.features.base import Feature
from recsys_dagster.retrieval.merge import Candidates

graded = partial(Feature, when=lambda project: project.is_graded, linear=True)


def reception(titles: Titles) -> Reception:
    assert titles.reception
    return titles.reception


def left_early(batch: Batch, candidates: Candidates) -> np.ndarray:
    started = batch.other("started")
    return np.append(started.users.grades == 0, False)[started.view_of(candidates.pairs)]


FEATURES = [
    graded(
        "finishing_rate",
        "item",
        "title",
        lambda titles: np.log(reception(titles).finishing_rate + 0.01),
        "Log of the share of those who started it that reached grade 2, drawn towards that of all titles.",
    ),
    graded(
        "mean_grade",
        "item",
        "title",
        lambda titles: reception(titles).mean_grade,
        "Its mean grade, from -1 to 3, drawn towards that of all titles.",
    ),
    graded(
        "left_early",
        "interaction",
        "pair",
        left_early,
        "1 if the user has started it, and never reached grade 1.",
        when=lambda project: project.has_skips,
    ),
]
