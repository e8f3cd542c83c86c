"""LambdaMART on `[e_u; e_i; cos]`, which learns to imitate the LLM."""

from typing import Any

import numpy as np
import pyarrow as pa

from recsys_dagster.content.vectors import as_matrix
from recsys_dagster.dataset.titles import TEXT, Titles
from recsys_dagster.dataset.users import Batch
from recsys_dagster.digests import digest
from recsys_dagster.packaged import query
from recsys_dagster.project import Project
from recsys_dagster.ranking.lambdamart import Trees
from recsys_dagster.ranking.prior import Prior
from recsys_dagster.ranking.ranker import Ranker
from recsys_dagster.ranking.trained import TrainedRanker
from recsys_dagster.retrieval.merge import Candidates
from recsys_dagster.retrieval.simple_orders import COSINE
from recsys_dagster.retrieval.tuned import Tuned
from recsys_dagster.store import Connection, append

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


class VectorFeatures:
    """The features of an LLM's ranker. A vector's columns share one name."""

    def __init__(self, dimensions: int, interactions: bool) -> None:
        self.interactions = interactions
        nothing = np.zeros((0, dimensions))
        blocks = self._blocks(nothing, nothing, np.zeros(0))
        self.names = [name for name, block in blocks.items() for _ in range(block.shape[1])]
        self.routes: list[str | None] = []

    @classmethod
    def of(cls, project: Project, titles: Titles, tuned: Tuned) -> VectorFeatures:
        return cls(titles.spaces[TEXT].shape[1], project.labels.interactions)

    def __call__(self, batch: Batch, candidates: Candidates) -> np.ndarray:
        users, items = batch.user_vectors(TEXT), batch.titles.spaces[TEXT]
        return self.values(
            users[candidates.pairs.rows], items[candidates.pairs.titles], candidates.scores[TEXT]
        )

    def values(self, users: np.ndarray, items: np.ndarray, cosine: np.ndarray) -> np.ndarray:
        """Return features by pairs. Training and serving both come through here."""
        return np.hstack(list(self._blocks(users, items, cosine).values())).T

    def _blocks(self, users: np.ndarray, items: np.ndarray, cosine: np.ndarray) -> dict[str, np.ndarray]:
        blocks = {"profile vector": users, "item vector": items, "cosine": cosine[:, None]}
        if self.interactions:
            blocks |= {"product of vectors": users * items, "difference of vectors": np.abs(users - items)}
        return blocks


def write_imitating_ranker(db: Connection, project: Project) -> TrainedRanker:
    rows = db.sql(query("ranking/teaching_pairs")).to_arrow_table()
    users, items = as_matrix(rows["user_vector"]), as_matrix(rows["item_vector"])
    features = VectorFeatures(users.shape[1], project.labels.interactions)
    names, sizes = features.names, np.bincount(rows["user_number"].to_numpy())
    table = TrainedRanker(
        trained=bool(len(rows)),
        model_id=COSINE,
        importance="share of the trees' gain, on top of cosine order",
        figures={"training_users": len(sizes), "training_rows": len(rows), "features": len(names)},
    )
    gains = np.zeros(len(names))
    if table.trained:
        values, labels = features.values(users, items, rows["cosine"].to_numpy()), rows["label"].to_numpy()
        prior, threads = Prior([names.index("cosine")], [0], [COSINE_WEIGHT]), project.runtime.threads
        trees = Trees.fit(
            values.T, labels, sizes, prior.score(values), rounds=ROUNDS, threads=threads, **PARAMETERS
        )
        stored, gains = Ranker(names, list(range(len(names))), prior, trees).to_row(), trees.gains()
        append(db, "ranker_model", stored)
        table.model_id = digest(stored.to_pylist())[:12]
    else:
        table.notes.append(
            "No training user has both a 1 and a 0 among their labels, so lists are in cosine order."
        )
    by_block = pa.table({"feature": names, "gain": gains}).group_by("feature", use_threads=False)
    append(
        db,
        "ranker",
        by_block.aggregate([("gain", "sum"), ("gain", "count")]).rename_columns(
            ["feature", "gain", "columns"]
        ),
    )
    return table
