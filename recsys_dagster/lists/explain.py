"""One user's candidates, scored again with the stored model, and what each feature added."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from recsys_dagster.dataset.timeline import Timeline
from recsys_dagster.lists.making import ListMaker
from recsys_dagster.project import Project
from recsys_dagster.ranking.trained import TrainedRanker
from recsys_dagster.retrieval.merge import Candidates
from recsys_dagster.store import Connection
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
    db: Connection, project: Project, cutoff: date, ranker: TrainedRanker, user_code: int
) -> Explanation:
    """The cutoff's assets are attached to `db`."""
    dataset, codes = Timeline(db, project, cutoff).dataset(), np.array([user_code])
    maker = ListMaker.of(db, project, dataset, {}, ranker)
    rows = db.sql(f"from candidate_rows where user_code = {user_code:d}").to_arrow_table()
    candidates = Candidates.from_rows(as_arrays(rows), codes)
    ranked = maker.rank(dataset.batch(codes), candidates)
    items = dataset.titles.offers.item_rows.select(["series", "item_id"]).take(candidates.items).to_pandas()
    table = items.assign(rank=ranked.ranks, ranker_rank=ranked.ranker_ranks, score=ranked.scores)
    names, values = pd.Index(maker.features.names), ranked.values[:, ranked.order]
    parts = None
    if maker.ranker and len(rows):  # a vector's columns add up to one effect, and have no one value
        parts = (
            pd.DataFrame(maker.ranker.contributions(values, candidates.pairs).T)
            .groupby(names, sort=False)
            .sum()
            .T
        )
    single = pd.DataFrame(values.T, columns=names).loc[:, ~names.duplicated(keep=False)]
    return Explanation(table.iloc[ranked.order].reset_index(drop=True), single, parts)
