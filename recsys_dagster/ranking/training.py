"""Train the ranker on views, put its recipe through the gate, and store both."""

from collections.abc import Callable
from datetime import timedelta
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from recsys_dagster.digests import digest
from recsys_dagster.parallel import on_threads
from recsys_dagster.project import Project
from recsys_dagster.ranking.examples import Examples
from recsys_dagster.ranking.gate import judge_ranker
from recsys_dagster.ranking.rehearsal import Trainer
from recsys_dagster.ranking.trained import TrainedRanker
from recsys_dagster.ranking.training_set import TrainingSet
from recsys_dagster.retrieval.simple_orders import POPULARITIES, best_order
from recsys_dagster.retrieval.tuned import Tuning
from recsys_dagster.store import Check, Connection, append

GATE = Check("promotion_gate", "The ranker is no worse than the best simple order or single model.", "warn")


def write_ranker(db: Connection, project: Project, pool: TrainingSet, tuning: Tuning) -> TrainedRanker:
    examples, windows = (
        Examples.of(db.table(name).to_arrow_table(), pool.features) for name in ("training_set", "gate_rows")
    )
    totals, threads, trees = pool.order_totals, project.runtime.threads, project.ranking.trees or tuning.trees
    trainer = Trainer(
        examples, pool.roles, totals, timedelta(days=project.horizon_days), max(threads // 2, 1)
    )
    fits: list[Callable[[], Any]] = [partial(trainer.fit, trees), partial(trainer.rehearse, trees, windows)]
    ranker, (rehearsal, held_out) = on_threads(lambda fit: fit(), fits, threads)
    orders = db.execute(f"select * exclude (cutoff) from gate_orders limit {len(held_out)}").fetchnumpy()
    gate = judge_ranker(ranker, rehearsal, held_out, orders, best_order(totals.values()))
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
        tuned=tuning.routes,
        gate=gate,
        best_popularity=best_order(totals.values(), POPULARITIES),
        negatives=pool.negatives,
        positives=pool.positives,
        importance="share of what moves scores within a list",
        figures={"groups": len(examples), "trees": trees, "gate_difference": gate.difference},
        notes=[] if gate.users and gate.passed else [gate.reason],
        problems={GATE.name: None if gate.passed else gate.reason},
    )
