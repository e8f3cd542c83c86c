import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.sparse import csr_array

from recsys_dagster.retrieval import shortlist
from recsys_dagster.retrieval.nearest import Nearest, top_k

MANY_USERS = 10**6


def by_sorting(vectors, allowed, queries, audiences, seen, k):
    scores = np.where(allowed[audiences] & ~seen.toarray(), queries @ vectors.T, -np.inf)
    scores = np.pad(scores, [(0, 0), (0, k)], constant_values=-np.inf)
    order = np.argsort(-scores, axis=1, kind="stable")[:, :k]
    return np.where(np.isfinite(np.take_along_axis(scores, order, axis=1)), order, -1)


def test_worked_cosine_example():
    items = np.array([[-0.6, 0.8], [0.8, 0.6], [0, 1]], np.float32)
    nearest = Nearest(items, np.ones((1, 3), bool), users=1)
    found, scores = nearest.search(items[[1]], np.array([0]), csr_array((1, 3), dtype=bool), 4)
    assert found.tolist() == [[1, 2, 0, -1]]
    assert scores[0] == pytest.approx([1, 0.6, 0, np.nan], abs=1e-6, nan_ok=True)


@pytest.mark.parametrize("size", [0, 1, 7, 600, 3000])
@pytest.mark.parametrize("k", [1, 10, 200])
def test_exact_search_equals_a_full_sort_with_ties_going_to_the_lower_item(size, k):
    random = np.random.default_rng([size, k])
    vectors = random.integers(-2, 3, (size, 4)).astype(np.float32)  # whole numbers: many exact ties
    allowed = random.random(size) < np.array([[0.9], [0.5], [0.02], [0]])
    queries = random.integers(-2, 3, (600, 4)).astype(np.float32)
    asked = (queries, random.integers(4, size=600), csr_array(random.random((600, size)) < 0.1), k)
    found, _ = Nearest(vectors, allowed, users=600).search(*asked)
    assert (found == by_sorting(vectors, allowed, *asked)).all()


def test_no_queries():
    nearest = Nearest(np.eye(3, dtype=np.float32), np.ones((1, 3), bool), users=0)
    found, _ = nearest.search(np.zeros((0, 3)), np.zeros(0, int), csr_array((0, 3), dtype=bool), 2)
    assert found.shape == (0, 2)


def test_top_k_sees_the_columns_that_fill_no_group():
    assert top_k(np.arange(1030, dtype=np.float32)[None], 2)[0].tolist() == [[1029, 1028]]


@pytest.fixture(scope="module")
def large():
    random, size = np.random.default_rng(0), shortlist.FEWEST_ITEMS + 5
    vectors = random.normal(size=(size, 24)) @ random.normal(size=(24, shortlist.FEWEST_DIMENSIONS))
    vectors = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)
    allowed = random.random(size) < np.array([[1], [0.5], [0.0005]])
    queries = vectors[:90]
    # They have seen their nearest items: a few, hundreds or thousands.
    seen = queries @ vectors.T > np.repeat([0.7, 0.5, 0.1], 30)[:, None]
    return vectors, allowed, (queries, np.arange(90) % 3, csr_array(seen), 20)


@pytest.fixture(scope="module")
def approximate(large):
    return Nearest(*large[:2], MANY_USERS)


def test_approximate_search_is_chosen_only_for_many_items_and_users(large, approximate):
    vectors, allowed, _ = large
    assert approximate.is_approximate
    assert not Nearest(vectors, allowed, users=1500).is_approximate
    assert not Nearest(vectors[:5000], allowed[:, :5000], MANY_USERS).is_approximate


def test_approximate_search_keeps_the_rules_fills_every_list_and_scores_exactly(large, approximate):
    vectors, allowed, (queries, audiences, seen, k) = large
    found, scores = approximate.search(queries, audiences, seen, k)
    assert ((found >= 0) == (by_sorting(vectors, allowed, queries, audiences, seen, k) >= 0)).all()
    rows, items = np.nonzero(found >= 0)[0], found[found >= 0]
    assert allowed[audiences[rows], items].all()
    assert not seen.toarray()[rows, items].any()
    assert scores[found >= 0] == pytest.approx((queries[rows] * vectors[items]).sum(axis=1), abs=1e-5)


def test_recall_is_high_and_falls_when_the_shortlist_is_starved(large, approximate, monkeypatch):
    vectors, allowed, asked = large
    assert approximate.recall(*asked) > 0.97
    monkeypatch.setattr(shortlist, "ITEMS_PER_RESULT", 1)
    monkeypatch.setattr(shortlist, "SHORTEST", 1)
    asked = (*asked[:2], csr_array(asked[2].shape, dtype=bool), asked[3])
    found, exact = approximate.search(*asked)[0], by_sorting(vectors, allowed, *asked)
    matched = sum(np.isin(right[right >= 0], row).sum() for row, right in zip(found, exact, strict=True))
    assert approximate.recall(*asked) == pytest.approx(matched / (exact >= 0).sum(), abs=0.002)
    assert approximate.recall(*asked) < 0.97


def test_a_rebuilt_a_pickled_and_a_shared_searcher_agree(large, approximate):
    vectors, allowed, asked = large
    expected, _ = approximate.search(*asked)
    searchers = [Nearest(vectors, allowed, MANY_USERS), pickle.loads(pickle.dumps(approximate))]
    with ThreadPoolExecutor(4) as threads:
        for found, _ in threads.map(lambda one: one.search(*asked), [*searchers, approximate, approximate]):
            assert (found == expected).all()
