"""Which titles the same people view, from a part of the log whose size is bounded."""

from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array, vstack

from recsys_dagster.dataset.pairs import Pairs, lookup
from recsys_dagster.dataset.timeline import Dataset
from recsys_dagster.dataset.users import Batch
from recsys_dagster.models.base import Evidence

MAX_VIEWS = 1_000_000
VIEWS_PER_USER = 300  # so that a bot cannot supply them all
STRETCH = 30
CLOSE = 20  # a reason names only a title that is among this many nearest
PAIRS_AT_ONCE = 2_000_000


def recent_viewers(dataset: Dataset) -> Batch:
    """Return the users who were active last, of those with two views or more, up to MAX_VIEWS in all."""
    users = dataset.users
    active = np.flatnonzero(users.lengths > 1)
    active = active[np.argsort(users.ages[users.starts[active]], kind="stable")]
    is_within = np.minimum(users.lengths[active], VIEWS_PER_USER).cumsum() <= MAX_VIEWS
    return dataset.batch(np.sort(active[is_within]))


def stretches(dataset: Dataset, half_life: float) -> csr_array:
    """Return stretches of history by titles. Times its own transpose, it counts titles viewed together.

    Histories are cut into stretches of up to STRETCH views, so the cost follows views and not their square.
    A pair weighs half as much after `half_life` horizons, and less in a long stretch.
    """
    batch = recent_viewers(dataset)
    kept = batch.places < VIEWS_PER_USER
    history, ages = batch.history.take(kept), batch.users.ages[kept]
    lengths = history.spread(history.lengths)
    part = history.places * -(-lengths // STRETCH) // lengths
    firsts = np.flatnonzero((np.diff(part, prepend=-1) != 0) | (history.places == 0))
    cut = Pairs.of_lengths(np.diff(firsts, append=len(history)), history.titles)
    weights = np.sqrt(decayed(ages, half_life) * batch.strengths[kept]) * cut.spread(cut.lengths**-0.25)
    return cut.matrix(weights.astype(np.float32), len(dataset.titles))


def decayed(ages: np.ndarray, half_life: float) -> np.ndarray:
    """The floor keeps old views clear of denormal numbers, on which a processor crawls."""
    return np.exp2(np.maximum(ages / np.float32(-half_life), -20))


def degrees(sources: csr_array, targets: csr_array) -> np.ndarray:
    """Return the row sums of `sources.T @ targets`, less its diagonal, without working it out."""
    return np.maximum(sources.T @ targets.sum(axis=1) - sources.multiply(targets).sum(axis=0), 0)


def damped(values: np.ndarray, share: float) -> np.ndarray:
    """Add a share of the mean, so that dividing by them does not blow up a title with few views."""
    return (values + (share * values.sum() / max(np.count_nonzero(values), 1) or 1)).astype(np.float32)


def close_titles(links: csr_array) -> np.ndarray:
    """Return for each title the CLOSE others with the strongest links to it, best first, padded with -1."""
    incoming = links.T.tocsr()
    pairs = Pairs.of_entries(incoming)
    best, close = pairs.take(pairs.best(incoming.data, CLOSE)), np.full((links.shape[1], CLOSE), -1, np.int32)
    close[best.rows, best.places] = best.titles
    return close


def closest_viewed(batch: Batch, pairs: Pairs, close: np.ndarray, viewed: csr_array) -> Evidence:
    """Name the first of each pair's `close` titles that its user has `viewed`, unless they share no genre."""
    options = Pairs.of_padded(close)
    options = options.take(lookup(viewed, options.spread(pairs.rows), options.titles) > 0)
    genres = batch.titles.genres.matrix
    if genres.nnz:
        ours, theirs = genres[options.titles], genres[options.spread(pairs.titles)]
        in_common = np.diff(ours.multiply(theirs).tocsr().indptr)
        options = options.take((in_common > 0) | (np.diff(ours.indptr) * np.diff(theirs.indptr) == 0))
    firsts = np.append(options.titles, np.int32(-1))[options.starts[:-1]]
    return Evidence(np.where(options.lengths > 0, firsts, -1))


def strongest(sources: csr_array, targets: csr_array, count: int) -> csr_array:
    """Return `sources.T @ targets` with the `count` highest of each row, and no diagonal, in bounded memory."""
    by_title = sources.T.tocsr()
    work = (by_title.sign() @ np.diff(targets.indptr)).cumsum() // PAIRS_AT_ONCE
    edges, parts = [0, *np.flatnonzero(np.diff(work)) + 1, len(work)], []
    for start, end in pairwise(edges):
        together = by_title[start:end] @ targets
        pairs = Pairs.of_entries(together)
        best = pairs.best(together.data, count + 1)
        best = best[pairs.titles[best] != pairs.rows[best] + start]
        parts.append(pairs.take(best).matrix(together.data[best], targets.shape[1]))
    links = vstack(parts, format="csr")
    links.sum_duplicates()
    return links
