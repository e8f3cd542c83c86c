"""Train the ranker, put its recipe through the gate, and store both."""

from collections.abc import Iterable
from dataclasses import asdict
from datetime import timedelta

import numpy as np
import pyarrow as pa

from recsys_dagster.parallel import on_threads
from recsys_dagster.ranking.examples import Examples
from recsys_dagster.ranking.gate import judge
from recsys_dagster.ranking.lambdamart import PARAMETERS
from recsys_dagster.ranking.model import ROUNDS, TREE_SETTINGS, Ranker
from recsys_dagster.ranking.simple_orders import POPULARITIES
from recsys_dagster.store import Build, Check
from recsys_dagster.store.table import digest

FIRST_GUESS = "popularity_h/4"  # until a closed window says which order is best


def write_ranker(build: Build) -> None:
    db, pool = build.db, build.inputs["training_set"].about.facts
    examples = Examples.read(db, "training_set", pool["features"])
    # Overlapping windows share views, so the rehearsal's last window ends where the gate's begins.
    earlier = examples.up_to(np.datetime64(build.cutoff - 2 * timedelta(days=build.project.horizon_days)))
    threads = build.project.runtime.threads
    ranker, rehearsal = on_threads(
        lambda rows: Ranker.fit(rows, pool["linear"], max(threads // 2, 1), pool["traits"]),
        [examples, earlier],
        threads,
    )

    history = pool["order_ndcg"] or {FIRST_GUESS: 0}
    window = Examples.read(db, "gate_rows", pool["features"])
    verdict = judge(
        ranker, rehearsal, window, db.execute("from gate_orders").fetchnumpy(), _best(history, history)
    )

    gains = ranker.importance(examples) if ranker else np.zeros(len(examples.features))
    build.append(
        "ranker", pa.table({"feature": examples.features, "gain": gains}).sort_by([("gain", "descending")])
    )
    if ranker:
        build.append("ranker_model", ranker.to_row())
    build.about.facts |= {
        "trained": ranker is not None,
        "model_id": digest(ranker.to_row().to_pylist())[:12] if ranker and verdict.passed else verdict.served,
        "features": examples.features,
        "settings": PARAMETERS | TREE_SETTINGS | {"rounds": ROUNDS},
        "negatives": pool["negatives"],
        "positives": pool["positives"],
        "gate": asdict(verdict),
        "best_popularity": _best(history.keys() & POPULARITIES, history),
    }
    build.figures(groups=len(examples), gate_difference=verdict.difference)
    if not verdict.users or not verdict.passed:
        build.note(verdict.reason)


def _best(orders: Iterable[str], ndcg: dict[str, float]) -> str:
    return max(orders, key=lambda order: (ndcg[order], order))


def _held_back(build: Build) -> str | None:
    gate = build.about.facts["gate"]
    return None if gate["passed"] else gate["reason"]


GATE = Check(
    "promotion_gate", "The ranker is not clearly worse than the best simple order.", _held_back, "warn"
)
