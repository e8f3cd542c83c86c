"""Who is viewing the titles of the moment. Most of a list is these few, so their order is worth a model."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from recsys_dagster.dataset.pairs import Pairs, spans
from recsys_dagster.dataset.viewing import Viewing

HOT = 64
RECENT_USERS = 40_000
LATEST = 50  # views of a history that count
HALF_LIFE = 1 / 8  # of a view of a hot title, in horizons
SMOOTHING = 0.15


@dataclass
class HotTitles:
    columns: np.ndarray
    """Each title's column in `lift`. All that are not hot share the last, which is zeros."""
    lift: np.ndarray
    """Titles by hot titles: the log of how much more a title's viewers pick each than chance would have it."""

    @classmethod
    def count(cls, starts: np.ndarray, titles: np.ndarray, ages: np.ndarray, viewing: Viewing) -> HotTitles:
        """`starts` cuts the views into histories, each newest first."""
        size, lengths = len(viewing.viewers), np.diff(starts)
        heat = sum(
            viewing.popularity[scale] / (viewing.popularity[scale].sum() + 1)
            for scale in ("h/256", "h/16", "h/4")
        )
        hot = np.argsort(-np.asarray(heat), kind="stable")[:HOT]
        columns = np.full(size, len(hot), np.int32)
        columns[hot] = np.arange(len(hot))

        active = np.flatnonzero(lengths > 1)
        active = np.sort(active[np.argsort(ages[starts[active]], kind="stable")[:RECENT_USERS]])
        kept = np.minimum(lengths[active], LATEST)
        views = spans(starts[active], kept)
        history = Pairs.of_lengths(kept, titles[views])
        viewed: csr_array = history.matrix(history.spread(kept**-0.5).astype(np.float32), size)
        picked = history.matrix(np.exp2(ages[views] / np.float32(-HALF_LIFE)), size)[:, hot]

        # A title is never picked after itself, so chance is fitted to both margins without that cell.
        observed, expected = (viewed.T @ picked).toarray(), np.ones((size, len(hot)), np.float32)
        observed[hot, columns[hot]] = expected[hot, columns[hot]] = 0
        for axis in (1, 0, 1, 0, 1):
            expected *= observed.sum(axis, keepdims=True) / (expected.sum(axis, keepdims=True) + 1e-9)
        lift = np.log((observed + SMOOTHING) / (expected + SMOOTHING))
        return cls(columns, np.pad(lift, ((0, 0), (0, 1))))
