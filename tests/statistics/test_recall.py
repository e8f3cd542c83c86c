import numpy as np

from recsys_dagster.statistics.recall import estimate_recall


def test_a_sample_with_no_hit_never_gives_one():
    recall = estimate_recall(*(np.full(20, count) for count in (30, 1000, 20, 0)))
    assert recall.low < recall.mean < recall.high < 1


def test_the_interval_covers_the_truth():
    random, covered = np.random.default_rng(0), 0
    truth = 15 / (15 + 1000 * 0.05)
    for _ in range(200):
        hits = random.binomial(20, random.uniform(0, 0.1, 40))
        recall = estimate_recall(random.poisson(15, 40), np.full(40, 1000), np.full(40, 20), hits)
        covered += recall.low <= truth <= recall.high
    assert 175 <= covered < 200
