"""Two sources of lists, scored on the same users over several cutoffs."""

from dataclasses import dataclass, field
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys_dagster.evaluation.outcomes import define_series_of
from recsys_dagster.packaged import query
from recsys_dagster.statistics.intervals import Interval, paired_interval
from recsys_dagster.statistics.ranking_metrics import UserMetrics, metrics_of_hits
from recsys_dagster.store import Connection, Workspace
from recsys_dagster.store.reading import open_cutoff
from recsys_dagster.store.table import attach


@dataclass(frozen=True)
class Round:
    """One cutoff's scores for the same users."""

    cutoff: date
    user_ids: pa.ChunkedArray
    first: UserMetrics
    second: UserMetrics
    unlisted: int
    """How many of the users have no list from the second source. They score 0 there."""


@dataclass(frozen=True)
class Comparison:
    first: str
    second: str
    k: int
    rounds: list[Round] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Difference:
    first: float
    second: float
    gap: Interval


def score_round(workspace: Workspace, cutoff: date, their_lists: pa.Table, k: int) -> Round:
    """Score a workspace's lists and others (`user_id`, `item_id`, `rank`) against its outcomes."""
    project, store = workspace.project, workspace.store
    db, _ = open_cutoff(project, store, cutoff, ["user_histories", "recommendations", "outcomes"])
    with db:
        if project.items:
            attach(db, store, "catalog", project.window_end(cutoff))
        define_series_of(db, project, cutoff)
        db.register("their_lists", their_lists)
        db.execute("""
            create temp table scored as
            select user_id, count(*) as positives, row_number() over (order by user_id) - 1 as person
            from outcomes where has_history group by user_id order by person""")
        scored = db.sql("from scored").to_arrow_table()
        unlisted = db.execute("select count(*) from scored anti join their_lists using (user_id)").fetchall()
        first, second = (
            _score(db, lists, scored["positives"], k) for lists in ("recommendations", "their_lists")
        )
    return Round(cutoff, scored["user_id"], first, second, unlisted[0][0])


def difference(rounds: list[Round], metric: str) -> Difference:
    """Pool rounds. A user who is scored at several cutoffs is resampled as one."""
    first, second = (
        np.concatenate([getattr(getattr(one, side), metric) for one in rounds])
        for side in ("first", "second")
    )
    user_ids = pa.chunked_array([chunk for one in rounds for chunk in one.user_ids.chunks])
    users = pc.index_in(user_ids, user_ids.unique()).to_numpy()
    return Difference(first.mean(), second.mean(), paired_interval(first, second, user=users))


def _score(db: Connection, lists: str, positives: pa.ChunkedArray, k: int) -> UserMetrics:
    hits = db.execute(query("evaluation/hits").format(lists=lists)).fetchnumpy()
    return metrics_of_hits(hits["person"], hits["rank"], positives.to_numpy(), k)
