"""Replay an earlier cutoff with the code that serves, and label its candidates by what happened next."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from recsys_dagster.dataset.pairs import Pairs, lookup
from recsys_dagster.dataset.timeline import Dataset
from recsys_dagster.dataset.titles import TEXT
from recsys_dagster.ranking.features import Feature, FeatureTable
from recsys_dagster.ranking.labels import JUDGED_AT, Window
from recsys_dagster.retrieval.merge import retrieve
from recsys_dagster.retrieval.routes import Routes
from recsys_dagster.retrieval.simple_orders import opinion, order_names, order_scores, popularity_scores
from recsys_dagster.statistics.ranking_metrics import dcg


@dataclass
class Replayed:
    rows: pa.Table
    """`cutoff`, `user_id`, `series`, `label`, `ideal_dcg`, `weight`, `is_sampled` and the features, by user."""
    order_ndcg: dict[str, list[float]]
    """Each simple order's NDCG for each user in `rows`, on all of their candidates."""
    is_whole: bool = True
    """Whether it holds every candidate, as judging needs, and not just the sample that training reads."""

    @property
    def groups(self) -> int:
        return len(next(iter(self.order_ndcg.values())))

    def sampled(self) -> Replayed:
        return Replayed(self.rows.filter(self.rows["is_sampled"]), self.order_ndcg, is_whole=False)


def ndcg_of(pairs: Pairs, scores: np.ndarray, labels: np.ndarray, ideals: np.ndarray) -> np.ndarray:
    """Return each user's NDCG, against the ideal DCG of all their positives, retrieved or not."""
    best = pairs.best(scores, JUDGED_AT)
    listed, hit = pairs.take(best), labels[best] > 0
    return dcg(listed.rows[hit], listed.places[hit] + 1, labels[best][hit], len(ideals), JUDGED_AT) / ideals


def replay(routes: Routes, features: Sequence[Feature], dataset: Dataset, window: Window) -> Replayed:
    """Return rows for the users with a retrieved positive. A positive that retrieval missed is never added."""
    batch = dataset.batch(window.user_codes)
    for route in routes:
        route.fit(dataset, len(batch))
    candidates = retrieve(routes, batch)
    has_positive = candidates.pairs.sum(window.labels(candidates.pairs)) > 0
    kept = candidates.take(candidates.pairs.spread(has_positive))
    pairs, labels = kept.pairs, window.labels(kept.pairs)

    popularity, lift = popularity_scores(dataset.titles), batch.region_lift(pairs)
    models = [
        route.name for route, depth in routes.items() if route.reads_history and depth and route.name != TEXT
    ]
    order_ndcg = {}
    for order in (*order_names(list(kept.scores)), *models):
        scores = order_scores(order, pairs.titles, popularity, lift, opinion(order, kept))
        order_ndcg[order] = ndcg_of(pairs, scores, labels, window.ideals)[has_positive].tolist()

    values = FeatureTable(features, dataset.titles)(batch, kept)
    columns = {
        # Codes mean nothing at another cutoff.
        "cutoff": np.full(len(pairs), dataset.cutoff, "datetime64[D]"),
        "user_id": batch.users.id_column.take(pairs.rows),
        "series": dataset.titles.rows["series"].take(pairs.titles),
        "label": labels,
        "ideal_dcg": window.ideals[pairs.rows],
        "weight": np.maximum(1 + lookup(window.weights, pairs.rows, pairs.titles), 1).astype(np.float32),
        "is_sampled": window.training_rows(pairs),
    }
    return Replayed(
        pa.table(columns | {f.name: row for f, row in zip(features, values, strict=True)}), order_ndcg
    )
