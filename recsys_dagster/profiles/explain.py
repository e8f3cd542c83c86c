"""What each block of features added to one reader's scores."""

import numpy as np
import pandas as pd

from recsys_dagster.content.vectors import as_matrix
from recsys_dagster.lists.explain import Explanation
from recsys_dagster.profiles.model import COSINE_WEIGHT, feature_blocks
from recsys_dagster.project import Project
from recsys_dagster.ranking.lambdamart import Trees
from recsys_dagster.store import Connection


def explain_reader(db: Connection, project: Project, user_id: str) -> Explanation:
    """The cutoff's assets are attached to `db`, and the reader has candidates."""
    rows = db.sql(
        """select ranked_pairs.*, readers.vector as user_vector, item_embeddings.vector as item_vector
           from ranked_pairs join readers using (user_id) join item_embeddings using (item_id)
           where user_id = $user order by rank""",
        params={"user": user_id},
    ).to_arrow_table()
    candidates = rows.select(["series", "item_id", "rank", "score", "cosine"]).to_pandas()
    [(saved,)] = db.execute("select model from ranker_model").fetchall()
    if not saved:
        return Explanation(candidates, candidates[["cosine"]], None)
    users, items = as_matrix(rows["user_vector"]), as_matrix(rows["item_vector"])
    blocks = feature_blocks(users, items, rows["cosine"].to_numpy(), project.labels.interactions)
    by_column = Trees.load(saved).contributions(np.hstack(list(blocks.values())))
    names = np.repeat(list(blocks), [block.shape[1] for block in blocks.values()])
    parts = pd.DataFrame(by_column.T).groupby(names).sum().T
    parts["cosine"] += COSINE_WEIGHT * candidates["cosine"]
    return Explanation(candidates, candidates[["cosine"]], parts - parts.mean())
