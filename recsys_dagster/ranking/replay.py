"""Replay an earlier cutoff with the code that serves, and label its candidates by what happened next."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from recsys_dagster.dataset.pairs import Pairs, lookup
from recsys_dagster.dataset.timeline import Dataset
from recsys_dagster.dataset.titles import TEXT
from recsys_dagster.project import Project
from recsys_dagster.ranking.features import FeatureTable, features_of
from recsys_dagster.ranking.labels import Window
from recsys_dagster.retrieval.merge import retrieve
from recsys_dagster.retrieval.routes import routes_of
from recsys_dagster.retrieval.simple_orders import order_names, order_scores, popularity_scores
from recsys_dagster.statistics.ranking_metrics import metrics_of_hits

JUDGED_AT = 10


@dataclass
class Replayed:
    rows: pa.Table
    """`cutoff`, `user_id`, `series`, `label`, `positives`, `weight` and the features, by user."""
    order_ndcg: dict[str, np.ndarray]
    """Each simple order's NDCG for each user in `rows`, on all of their candidates."""


def ndcg_of(pairs: Pairs, scores: np.ndarray, labels: np.ndarray, positives: np.ndarray) -> np.ndarray:
    """Return each user's NDCG, against all of their `positives`, retrieved or not."""
    best = pairs.best(scores, JUDGED_AT)
    listed, hit = pairs.take(best), labels[best] > 0
    return metrics_of_hits(listed.rows[hit], listed.places[hit] + 1, positives, JUDGED_AT).ndcg


def replay(project: Project, dataset: Dataset, window: Window, sample_negatives: bool) -> Replayed:
    """Return rows for the users with a retrieved positive. A positive that retrieval missed is never added."""
    routes, batch = routes_of(project), dataset.batch(window.user_codes)
    for route in routes:
        route.fit(dataset, len(batch))
    candidates = retrieve(routes, batch)
    pairs, labels = candidates.pairs, window.labels(candidates.pairs)
    has_positive = pairs.sum(labels) > 0

    popularity, cosines = popularity_scores(dataset.titles), candidates.scores.get(TEXT)
    lift = batch.region_lift(pairs)
    order_ndcg = {
        order: ndcg_of(
            pairs, order_scores(order, pairs.titles, popularity, lift, cosines), labels, window.positives
        )[has_positive]
        for order in order_names(list(candidates.scores))
    }

    kept = candidates.take(window.training_rows(pairs) if sample_negatives else pairs.spread(has_positive))
    weights = lookup(window.viewed, kept.pairs.rows, kept.pairs.titles)
    features = features_of(project)
    values = FeatureTable(features, dataset.titles)(batch, kept)
    columns = {
        # Codes mean nothing at another cutoff.
        "cutoff": np.full(len(kept.pairs), dataset.cutoff, "datetime64[D]"),
        "user_id": batch.users.id_column.take(kept.pairs.rows),
        "series": dataset.titles.rows["series"].take(kept.pairs.titles),
        "label": (weights > 0).astype(np.uint8),
        "positives": window.positives[kept.pairs.rows].astype(np.int32),
        "weight": np.maximum(weights, 1).astype(np.float32),
    }
    return Replayed(
        pa.table(columns | {f.name: row for f, row in zip(features, values, strict=True)}), order_ndcg
    )
