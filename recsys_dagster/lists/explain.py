"""One user's candidates, scored again with the stored model, and what each feature added."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from recsys_dagster.dataset.scene import Timeline
from recsys_dagster.lists.recommendations import list_maker
from recsys_dagster.project import Project
from recsys_dagster.retrieval.merge import Candidates
from recsys_dagster.store import Connection, Table
from recsys_dagster.store.batches import as_arrays


@dataclass
class Explanation:
    candidates: pd.DataFrame
    """`series`, `item_id`, `rank`, `ranker_rank` and `score` of every candidate, in served order."""
    values: pd.DataFrame
    """Each feature's value, row for row."""
    contributions: pd.DataFrame | None
    """What each feature adds to the ranker's score beside the user's average candidate; None without a ranker."""


def explain_user(
    db: Connection, project: Project, cutoff: date, ranker: Table, user_code: int
) -> Explanation:
    """The cutoff's assets are attached to `db`."""
    scene, codes = Timeline(db, project, cutoff).scene(cutoff), np.array([user_code])
    maker = list_maker(db, project, scene, ranker)
    rows = db.sql(f"from candidate_rows where user_code = {user_code:d}").to_arrow_table()
    candidates = Candidates.from_rows(as_arrays(rows), codes)
    ranked = maker.rank(scene.batch(codes), candidates)

    items = db.execute("select series, item_id from listable_items").df().iloc[candidates.items]
    table = items.assign(rank=ranked.ranks, ranker_rank=ranked.ranker_ranks, score=ranked.scores)
    names, values = [feature.name for feature in maker.features.features], ranked.values[:, ranked.order]
    parts = (
        pd.DataFrame(maker.ranker.contributions(values, candidates.pairs), columns=names)
        if maker.ranker and len(rows)
        else None
    )
    return Explanation(
        table.iloc[ranked.order].reset_index(drop=True), pd.DataFrame(values.T, columns=names), parts
    )
