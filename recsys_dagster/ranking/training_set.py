"""Store the labelled rows that a cutoff's ranker learns from and is judged on."""

from datetime import date, timedelta

from recsys_dagster.dataset.timeline import Known, Timeline
from recsys_dagster.project import Project
from recsys_dagster.ranking.exposure_weights import view_weights
from recsys_dagster.ranking.features import features_of, roles_of
from recsys_dagster.ranking.features.base import Roles
from recsys_dagster.ranking.labels import negative_policy
from recsys_dagster.ranking.pool import Past
from recsys_dagster.retrieval.tuned import Tuned
from recsys_dagster.store import Check, Connection, Store, Table, append

CLOSED_WINDOWS = Check("no_row_after_cutoff", "Every label's window ends by the cutoff.")


class TrainingSet(Table):
    features: list[str]
    roles: Roles
    negatives: str
    positives: str
    order_totals: dict[date, dict[str, float]]
    """For each earlier cutoff, each simple order's NDCG, summed over its users."""


def write_training_set(
    db: Connection, project: Project, store: Store, cutoff: date, known: Known, tuned: Tuned
) -> TrainingSet:
    pool, features = (
        Past(Timeline(db, project, cutoff), store, known).pool(cutoff, tuned),
        features_of(project, tuned),
    )
    append(db, "training_set", pool.training)
    append(db, "gate_rows", pool.judging)
    append(db, "gate_orders", pool.order_ndcg)
    last_closed = cutoff - timedelta(days=project.horizon_days)
    counts = "select count(*) filter (label = 1), count(*) filter (cutoff > $last) from training_set"
    [(positives, unclosed)] = db.execute(counts, {"last": last_closed}).fetchall()
    is_unweighted = project.exposure.weigh_training and view_weights(db, project, store, cutoff) is None
    return TrainingSet(
        features=[feature.name for feature in features],
        roles=roles_of(features),
        negatives=negative_policy(project),
        positives=project.ranking.positives if project.impressions else "all",
        order_totals=pool.order_totals,
        figures={"groups": pool.groups, "cutoffs": len(pool.order_totals), "positives": positives},
        notes=["Training is not weighted by exposure: the log does not identify the examination curve."]
        * is_unweighted,
        problems={
            CLOSED_WINDOWS.name: f"{unclosed:,} rows have a window that ends after the cutoff"
            if unclosed
            else None
        },
    )
