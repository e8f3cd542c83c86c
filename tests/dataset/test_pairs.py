"""The packed and vectorised operations, against plain Python on seeded random cases."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from recsys_dagster.dataset.pairs import Pairs
from recsys_dagster.retrieval.routes.base import best_of_matrix, first_unseen
from tests.engine import everyone, per_user

SEEDS = range(8)
AWKWARD = [np.nan, np.inf, 0.0, -0.0, 1.0, -1.0, 1e-40, -1e-40, 3e38, -3e38]


def random_pairs(random):
    lengths = random.integers(0, 12, random.integers(1, 9))
    return Pairs.of_lengths(lengths, random.integers(0, 50, lengths.sum()))


def playable(batch):
    histories = per_user(batch.history)
    allowed = batch.titles.offers.allowed[batch.audience]
    return [set(np.flatnonzero(row)) - set(seen) for row, seen in zip(allowed, histories, strict=True)]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("depth", [1, 4, 100])
def test_best_is_a_stable_sort_with_missing_scores_last(seed, depth):
    random = np.random.default_rng(seed)
    pairs = random_pairs(random)
    scores = random.choice([*AWKWARD, *random.normal(size=6)], len(pairs)).astype(np.float32)
    expected = [
        index
        for own in per_user(pairs, np.arange(len(pairs)))
        for index in sorted(own, key=lambda i: np.inf if np.isnan(scores[i]) else -scores[i])[:depth]
    ]
    assert pairs.best(scores, depth).tolist() == expected


@pytest.mark.parametrize("users", [0, 3])
def test_no_pairs(users):
    pairs = Pairs.of_lengths(np.zeros(users, int), np.zeros(0, np.int32))
    assert len(pairs.best(np.zeros(0), 5)) == 0
    assert pairs.sum(np.zeros(0)).tolist() == [0] * users
    assert pairs.matrix(np.zeros(0), 4).shape == (users, 4)


def test_best_with_many_rows_and_one_long_row():
    """Co-visitation ranks each title's neighbours: a large catalogue, and a hit that neighbours much of it."""
    lengths = np.zeros(300_000, int)
    lengths[[0, -1]] = 3, 20_000
    pairs = Pairs.of_lengths(lengths, np.arange(lengths.sum()))
    assert pairs.best(np.arange(len(pairs), dtype=np.float32), 2).tolist() == [2, 1, 20_002, 20_001]


@pytest.mark.parametrize("seed", SEEDS)
def test_sums_places_and_selections_keep_to_their_user(seed):
    random = np.random.default_rng(seed)
    pairs = random_pairs(random)
    titles = per_user(pairs)
    assert pairs.sum(pairs.titles).tolist() == [sum(own) for own in titles]
    assert per_user(pairs, pairs.places) == [list(range(len(own))) for own in titles]
    assert per_user(pairs.take(pairs.titles > 25)) == [[t for t in own if t > 25] for own in titles]


@pytest.mark.parametrize(
    ("seed", "length", "depth"), [(0, 999, 1), (1, 999, 7), (2, 999, 500), (3, 9, 7), (4, 0, 3)]
)
def test_first_unseen_walks_the_order(dataset, seed, length, depth):
    batch = everyone(dataset)
    order = np.random.default_rng(seed).permutation(len(dataset.titles))[:length]
    expected = [[title for title in order if title in usable][:depth] for usable in playable(batch)]
    assert per_user(first_unseen(order, batch, depth)) == expected


@pytest.mark.parametrize(("seed", "density", "depth"), [(0, 0.3, 5), (1, 1, 500), (2, 0.01, 2), (3, 0, 5)])
def test_best_of_matrix_takes_the_highest_usable_entries(dataset, seed, density, depth):
    batch, random = everyone(dataset), np.random.default_rng(seed)
    shape = (len(batch), len(dataset.titles))
    dense = (random.integers(1, 6, shape) * (random.random(shape) < density)).astype(np.float32)
    found = best_of_matrix(csr_array(dense), batch, depth)
    expected = [
        sorted((title for title in usable if row[title]), key=lambda title: (-row[title], title))[:depth]
        for row, usable in zip(dense, playable(batch), strict=True)
    ]
    assert per_user(found.pairs) == expected
    history = batch.history
    assert found.score(history).tolist() == dense[history.rows, history.titles].tolist()
