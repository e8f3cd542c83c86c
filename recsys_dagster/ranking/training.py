"""Train the ranker on views, put its recipe through the gate, and store both."""

from datetime import date, timedelta

import numpy as np
import pyarrow as pa

from recsys_dagster.digests import digest
from recsys_dagster.parallel import on_threads
from recsys_dagster.project import Project
from recsys_dagster.ranking.examples import Examples
from recsys_dagster.ranking.gate import judge_ranker
from recsys_dagster.ranking.ranker import Ranker
from recsys_dagster.ranking.trained import TrainedRanker
from recsys_dagster.ranking.training_set import TrainingSet
from recsys_dagster.retrieval.simple_orders import POPULARITIES, best_order
from recsys_dagster.store import Check, Connection, append

GATE = Check("promotion_gate", "The ranker is not clearly worse than the best simple order.", "warn")


def write_ranker(db: Connection, project: Project, cutoff: date, pool: TrainingSet) -> TrainedRanker:
    examples, totals = Examples.read(db, "training_set", pool.features), pool.order_totals
    threads, horizon = project.runtime.threads, timedelta(days=project.horizon_days)

    def fit(last_cutoff: date) -> Ranker | None:
        known = (ndcg for earlier, ndcg in totals.items() if earlier <= last_cutoff)
        popularity = best_order(known, POPULARITIES)
        return Ranker.fit(
            examples.up_to(np.datetime64(last_cutoff)), pool.roles, max(threads // 2, 1), popularity
        )

    # Overlapping windows share views, so the rehearsal's last window ends where the gate's begins.
    ranker, rehearsal = on_threads(fit, [cutoff - horizon, cutoff - 2 * horizon], threads)
    window, orders = (
        Examples.read(db, "gate_rows", pool.features),
        db.execute("from gate_orders").fetchnumpy(),
    )
    gate = judge_ranker(ranker, rehearsal, window, orders, best_order(totals.values()))
    gains = ranker.importance(examples) if ranker else np.zeros(len(examples.features))
    append(
        db,
        "ranker",
        pa.table({"feature": examples.features, "gain": gains}).sort_by([("gain", "descending")]),
    )
    if ranker:
        append(db, "ranker_model", ranker.to_row())
    return TrainedRanker(
        trained=ranker is not None,
        model_id=digest(ranker.to_row().to_pylist())[:12] if ranker and gate.passed else gate.served,
        gate=gate,
        best_popularity=best_order(totals.values(), POPULARITIES),
        negatives=pool.negatives,
        positives=pool.positives,
        importance="share of what moves scores within a list",
        figures={"groups": len(examples), "gate_difference": gate.difference},
        notes=[] if gate.users and gate.passed else [gate.reason],
        problems={GATE.name: None if gate.passed else gate.reason},
    )
