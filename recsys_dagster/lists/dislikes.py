"""Push down the neighbours of what a user disliked.

The push is fixed and not learnt. People go on viewing titles like those that they disliked, so a ranker
would learn to raise them.
"""

from collections.abc import Iterable

import numpy as np

from recsys_dagster.dataset.pairs import Pairs
from recsys_dagster.dataset.users import Batch
from recsys_dagster.retrieval.routes import Route

PUSH = 1  # for the nearest, in the ranker's score, which is about a log of odds


def pushed_down(
    scores: np.ndarray, are_logs: bool, routes: Iterable[Route], batch: Batch, pairs: Pairs
) -> np.ndarray:
    """Return the scores, lowered by how near any route finds each title to a dislike. A liked title is spared."""
    if "disliked" not in batch.users.others:
        return scores
    disliked, push = batch.other("disliked"), np.zeros(len(pairs), np.float32)
    rows = np.flatnonzero(pairs.spread(disliked.users.lengths > 0) & (batch.view_of(pairs) < 0))
    for route in routes if len(rows) else ():
        if (nearness := route.nearness(disliked, pairs.take(rows))) is not None:
            push[rows] = np.maximum(push[rows], PUSH * nearness)
    return scores - push if are_logs else scores + np.abs(scores) * np.expm1(-push)
