"""LambdaMART on `[e_u; e_i; cos]`, which learns to imitate the LLM."""

import hashlib
from typing import Any

import numpy as np
import pyarrow as pa

from recsys_dagster.content.vectors import as_matrix
from recsys_dagster.errors import UserError
from recsys_dagster.ranking.lambdamart import Trees
from recsys_dagster.store import Build

# There are hundreds of features and few users. So the trees only correct the cosine order, in small
# steps, and each sees a random few of the features.
COSINE_WEIGHT = 5
ROUNDS = 300
PARAMETERS: dict[str, Any] = {
    "max_depth": 4,
    "learning_rate": 0.05,
    "colsample_bytree": 0.2,
    "min_child_weight": 1,
    "max_bin": 32,
}


def feature_blocks(
    users: np.ndarray, items: np.ndarray, cosine: np.ndarray, interactions: bool
) -> dict[str, np.ndarray]:
    """Return the features of pairs, by name. Training and serving both come through here."""
    blocks = {"profile vector": users, "item vector": items, "cosine": cosine[:, None]}
    if interactions:
        blocks |= {"product of vectors": users * items, "difference of vectors": np.abs(users - items)}
    return blocks


def score(trees: Trees | None, blocks: dict[str, np.ndarray]) -> np.ndarray:
    prior = _prior(blocks)
    return trees.score(np.hstack(list(blocks.values())), prior) if trees else prior


def fit(blocks: dict[str, np.ndarray], labels: np.ndarray, group_sizes: np.ndarray, threads: int) -> Trees:
    features = np.hstack(list(blocks.values()))
    return Trees.fit(
        features, labels, group_sizes, _prior(blocks), rounds=ROUNDS, threads=threads, **PARAMETERS
    )


def _prior(blocks: dict[str, np.ndarray]) -> np.ndarray:
    return COSINE_WEIGHT * blocks["cosine"][:, 0]


def write_training_set(build: Build) -> None:
    # A run stops at failed labels by itself; this is for someone who materialises this asset alone.
    for problem in filter(None, build.inputs["llm_labels"].about.problems.values()):
        raise UserError(f"llm_labels failed its check. {problem}")
    build.create("training_set", "profiles/training_set")
    build.about.facts["private"] = ["user_vector"]
    build.figures(
        users=build.value("select count(distinct user_id) from training_set"),
        positives=build.value("select count(*) filter (label = 1) from training_set"),
    )


def write_ranker(build: Build) -> None:
    # A user whose labels are all equal has no pair to order.
    teaching = "from training_set qualify count(distinct label) over (partition by user_id) = 2"
    rows = build.db.sql(f"{teaching} order by user_id, item_id").to_arrow_table()
    sizes = build.db.execute(
        f"select count(*) as n from ({teaching}) group by user_id order by user_id"
    ).fetchnumpy()["n"]
    users, items = as_matrix(rows["user_vector"]), as_matrix(rows["item_vector"])
    blocks = feature_blocks(users, items, rows["cosine"].to_numpy(), build.project.labels.interactions)
    widths = [block.shape[1] for block in blocks.values()]

    saved, gains = None, np.zeros(sum(widths))
    if len(rows):
        trees = fit(blocks, rows["label"].to_numpy(), sizes, build.project.runtime.threads)
        saved, gains = trees.save(), trees.gains()
    else:
        build.note("No training user has both a 1 and a 0 among their labels, so lists are in cosine order.")
    by_block = np.add.reduceat(gains, np.cumsum([0, *widths[:-1]]))
    build.append("ranker", pa.table({"feature": list(blocks), "gain": by_block, "columns": widths}))
    build.append("ranker_model", pa.table({"model": pa.array([saved], pa.binary())}))
    model_id = hashlib.sha256(saved).hexdigest()[:12] if saved else "cosine"
    build.about.facts |= {"model_id": model_id, "trained": bool(saved), "features": list(blocks)}
    build.figures(training_users=len(sizes), training_rows=len(rows), features=sum(widths))


def load_ranker(build: Build) -> Trees | None:
    saved = build.value("select model from ranker_model")
    return Trees.load(saved) if saved else None
