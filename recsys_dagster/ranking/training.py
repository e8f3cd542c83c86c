"""Train the ranker, put its recipe through the gate, and store both."""

from dataclasses import asdict
from datetime import date, timedelta

import numpy as np
import pyarrow as pa

from recsys_dagster.parallel import on_threads
from recsys_dagster.ranking.examples import Examples
from recsys_dagster.ranking.features.base import Roles
from recsys_dagster.ranking.gate import judge
from recsys_dagster.ranking.lambdamart import PARAMETERS
from recsys_dagster.ranking.model import ROUNDS, TREE_SETTINGS, Ranker
from recsys_dagster.ranking.simple_orders import POPULARITIES, best_order
from recsys_dagster.store import Build, Check
from recsys_dagster.store.table import digest


def write_ranker(build: Build) -> None:
    db, pool = build.db, build.inputs["training_set"].about.facts
    examples, totals = Examples.read(db, "training_set", pool["features"]), pool["order_totals"]
    threads = build.project.runtime.threads

    def fit(last_cutoff: date) -> Ranker | None:
        known = (ndcg for cutoff, ndcg in totals.items() if cutoff <= last_cutoff.isoformat())
        earlier, popularity = examples.up_to(np.datetime64(last_cutoff)), best_order(known, POPULARITIES)
        return Ranker.fit(earlier, Roles(**pool["roles"]), max(threads // 2, 1), popularity)

    # Overlapping windows share views, so the rehearsal's last window ends where the gate's begins.
    horizon = timedelta(days=build.project.horizon_days)
    ranker, rehearsal = on_threads(fit, [build.cutoff - horizon, build.cutoff - 2 * horizon], threads)
    window = Examples.read(db, "gate_rows", pool["features"])
    verdict = judge(
        ranker, rehearsal, window, db.execute("from gate_orders").fetchnumpy(), best_order(totals.values())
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
        "best_popularity": best_order(totals.values(), POPULARITIES),
    }
    build.figures(groups=len(examples), gate_difference=verdict.difference)
    if not verdict.users or not verdict.passed:
        build.note(verdict.reason)


def _held_back(build: Build) -> str | None:
    gate = build.about.facts["gate"]
    return None if gate["passed"] else gate["reason"]


GATE = Check(
    "promotion_gate", "The ranker is not clearly worse than the best simple order.", _held_back, "warn"
)
