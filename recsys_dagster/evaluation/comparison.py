"""Two sources of lists, scored on the same users over several cutoffs."""

from dataclasses import dataclass, field
from datetime import date
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys_dagster.evaluation.list_health import SAMPLE, write_list_health
from recsys_dagster.evaluation.outcomes import define_series_of
from recsys_dagster.packaged import query
from recsys_dagster.statistics.intervals import Interval, paired_interval
from recsys_dagster.statistics.ranking_metrics import UserMetrics, metrics_of_positives
from recsys_dagster.store import Connection, Workspace, fetch_rows
from recsys_dagster.store.queries import Row
from recsys_dagster.store.reading import open_cutoff
from recsys_dagster.store.table import attach

READ = ["user_histories", "eligible_items", "candidates", "recommendations", "outcomes"]
SHOWN_LISTS = 3


@dataclass(frozen=True)
class Round:
    """One cutoff's scores for the same users."""

    cutoff: date
    user_ids: pa.ChunkedArray
    first: UserMetrics
    second: UserMetrics
    unlisted: int
    """How many of the users have no list from the second source. They score 0 there."""
    health: dict[str, Row]
    """Of sides A and B, on a sample of the users who have both lists."""
    changed: list[Row]
    """A few of those users whose lists hold different titles."""


@dataclass(frozen=True)
class Comparison:
    first: str
    second: str
    k: int
    trial: Literal["A", "B"]
    """The side that would replace the other. Its lead counts as a gain."""
    rounds: list[Round] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Difference:
    first: float
    second: float
    gap: Interval
    """The trial less the other side."""
    gain: float | None
    """The same, as a share of the other side."""


def score_round(workspace: Workspace, cutoff: date, their_lists: pa.Table, k: int) -> Round:
    """Score a workspace's lists and others (`user_id`, `item_id`, `rank`) against its outcomes."""
    project, store = workspace.project, workspace.store
    db, _ = open_cutoff(project, store, cutoff, READ)
    with db:
        if project.items:
            attach(db, store, "catalog", project.window_end(cutoff))
        define_series_of(db, project, cutoff)
        db.register("their_lists", their_lists)
        db.execute("""
            create temp table scored as
            select user_id, row_number() over (order by user_id) - 1 as person
            from outcomes where has_history group by user_id order by person""")
        scored = db.sql("from scored").to_arrow_table()
        unlisted = db.execute("select count(*) from scored anti join their_lists using (user_id)").fetchall()
        first, second = (score_lists(db, lists, k) for lists in ("recommendations", "their_lists"))
        db.execute(query("evaluation/compared_lists").format(sample=SAMPLE, k=k))
        health = {row["system"]: row for row in write_list_health(db, "from compared_lists", k)}
        changed = fetch_rows(db, query("evaluation/changed_lists"), count=SHOWN_LISTS)
    return Round(cutoff, scored["user_id"], first, second, unlisted[0][0], health, changed)


def difference(rounds: list[Round], metric: str, trial: str) -> Difference:
    """Pool rounds. A user who is scored at several cutoffs is resampled as one."""
    first, second = (
        np.concatenate([getattr(getattr(one, side), metric) for one in rounds])
        for side in ("first", "second")
    )
    user_ids = pa.chunked_array([chunk for one in rounds for chunk in one.user_ids.chunks])
    users = pc.index_in(user_ids, user_ids.unique()).to_numpy()
    tried, current = (first, second) if trial == "A" else (second, first)
    gap = paired_interval(tried, current, user=users)
    gain = gap.mean / current.mean() if current.any() else None
    return Difference(first.mean(), second.mean(), gap, gain)


def score_lists(db: Connection, lists: str, k: int) -> UserMetrics:
    """Score the table `lists` for the users in `scored`, who are numbered by `person`."""
    hits = db.execute(query("evaluation/hits").format(lists=lists)).fetchnumpy()
    return metrics_of_positives(hits["person"], hits["rank"], hits["grade"], k)
