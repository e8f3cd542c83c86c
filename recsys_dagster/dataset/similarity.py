"""Dot products between each user's few vectors and those of their candidates."""

from collections.abc import Callable

import numpy as np

from recsys_dagster.dataset.pairs import Pairs
from recsys_dagster.dataset.users import Batch

LATEST = 10  # views of a history that a candidate is compared with
CACHED_FLOATS = 250_000  # gathered at once: few enough to stay in the processor's cache


def dot_products(vectors: np.ndarray, pairs: Pairs, probes: Callable[[slice], np.ndarray]) -> np.ndarray:
    """Return pairs by probes. `probes(rows)` gives those users' vectors, as users by probes by dimensions."""
    width, places = max(int(pairs.lengths.max(initial=0)), 1), pairs.places
    padded = np.zeros((pairs.user_count, width), np.int32)
    padded[pairs.rows, places] = pairs.titles
    step = max(CACHED_FLOATS // (width * vectors.shape[1]), 1)
    blocks = (slice(start, start + step) for start in range(0, max(pairs.user_count, 1), step))
    products = np.concatenate(
        [vectors.take(padded[rows], axis=0) @ probes(rows).transpose(0, 2, 1) for rows in blocks]
    )
    return products[pairs.rows, places]


def nearest_viewed(batch: Batch, space: str, pairs: Pairs) -> tuple[np.ndarray, np.ndarray]:
    """Return for each pair the most similar of the user's latest titles and its cosine, or -1 and NaN."""
    vectors, latest = batch.titles.spaces[space], batch.latest(LATEST)
    if not len(pairs):
        return np.zeros(0, np.int32), np.zeros(0, np.float32)
    cosines = dot_products(vectors, pairs, lambda rows: vectors.take(latest[rows], axis=0))
    cosines[(cosines == 0) | (latest < 0)[pairs.rows]] = -np.inf  # padding, or a missing vector
    closest = cosines.argmax(axis=1)
    highest = cosines[np.arange(len(pairs)), closest]
    known = np.isfinite(highest)
    return np.where(known, latest[pairs.rows, closest], -1), np.where(known, highest, np.nan)
