import numpy as np
import pytest
import pytrec_eval

from recsys_dagster.statistics.ranking_metrics import metrics_of_hits, metrics_of_scores


@pytest.mark.parametrize("k", [1, 5, 10, 30])
def test_agrees_with_trec_eval_on_random_cases(k):
    random = np.random.default_rng(k)
    relevant = [random.choice(40, random.integers(1, 20), replace=False) for _ in range(200)]
    retrieved = [random.choice(40, random.integers(1, 25), replace=False) for _ in range(200)]
    scores = [random.permutation(len(items)).astype(float) for items in retrieved]
    judge = pytrec_eval.RelevanceEvaluator(
        {str(user): {str(item): 1 for item in items} for user, items in enumerate(relevant)},
        {f"P.{k}", f"recall.{k}", f"ndcg_cut.{k}"},
    )
    theirs = judge.evaluate(
        {str(user): dict(zip(map(str, retrieved[user]), scores[user], strict=True)) for user in range(200)}
    )

    ours = metrics_of_scores(
        user=np.repeat(np.arange(200), [len(items) for items in retrieved]),
        score=np.concatenate(scores),
        label=np.concatenate([np.isin(*pair) for pair in zip(retrieved, relevant, strict=True)]),
        k=k,
        positives=[len(items) for items in relevant],
    )
    for values, name in zip(ours, (f"P_{k}", f"recall_{k}", f"ndcg_cut_{k}"), strict=True):
        assert values == pytest.approx([theirs[str(user)][name] for user in range(200)])


def test_nobody_to_score():
    assert [len(values) for values in metrics_of_hits([], [], [], k=10)] == [0, 0, 0]
    assert metrics_of_hits([], [], [3], k=10).ndcg.tolist() == [0]
