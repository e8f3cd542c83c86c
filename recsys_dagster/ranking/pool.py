"""Pool the labelled candidates of many earlier cutoffs, all of whose windows end by a given one."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from recsys_dagster.dataset.timeline import Dataset, Known, Timeline
from recsys_dagster.digests import code_versions, digest
from recsys_dagster.parallel import on_threads
from recsys_dagster.plugins import plugin_sources
from recsys_dagster.progress import track
from recsys_dagster.project import Project
from recsys_dagster.ranking import training_cache
from recsys_dagster.ranking.exposure_weights import view_weights, weights_digest
from recsys_dagster.ranking.features import features_of
from recsys_dagster.ranking.gate import JUDGED_WINDOWS
from recsys_dagster.ranking.labels import Window, window_after
from recsys_dagster.ranking.replay import Replayed, replay
from recsys_dagster.retrieval.routes import routes_of
from recsys_dagster.retrieval.tuned import Tuned
from recsys_dagster.store import SourceTable, Store, fetch_value

# Bounds that keep training from growing with the service.
USERS_PER_CUTOFF = 1200
ENOUGH_GROUPS = 5_000
ENOUGH_WINDOWS = 24
MAX_CUTOFFS = 96
CUTOFFS_PER_HORIZON = 4

DAILY = re.compile(r" through |^(?!item_enrichment)\w+$")  # in a lineage: sources' rows, and other assets


@dataclass
class Pool:
    training: pa.Table
    """Positives and sampled negatives, the newest cutoff first."""
    judging: pa.Table
    """Every candidate, at a few of the newest cutoffs."""
    order_ndcg: pa.Table
    """For each group of `judging`: its `cutoff`, and each simple order's NDCG."""
    order_totals: dict[date, dict[str, float]]
    """For each cutoff, each simple order's NDCG, summed over its users."""
    groups: int


def grid_step(project: Project) -> int:
    return max(project.horizon_days // CUTOFFS_PER_HORIZON, 1)


def earlier_cutoffs(project: Project, cutoff: date, first_view: date) -> list[date]:
    """Return cutoffs whose windows end by `cutoff`, newest first.

    They lie on a fixed grid of dates, so that tomorrow's run can reuse nearly all of today's rows.
    """
    step = grid_step(project)
    newest = (cutoff.toordinal() - project.horizon_days) // step * step
    oldest = min(
        first_view.toordinal(), newest
    )  # one cutoff without rows still gives the tables their columns
    return [date.fromordinal(day) for day in range(newest, oldest - 1, -step)[:MAX_CUTOFFS]]


def outside_inputs(project: Project, store: Store, cutoff: date) -> object:
    """Describe what rows with labels up to `cutoff` depend on, besides tables and settings."""
    plugins = plugin_sources(project, [*project.retrieval.routes, *project.ranking.features])
    return plugins, weights_digest(project, store, cutoff)


class Past:
    """The closed windows of a timeline."""

    def __init__(self, timeline: Timeline, store: Store, known: Known) -> None:
        self.timeline, self.project, self.store, self.known = timeline, timeline.project, store, known

    @cached_property
    def first_view(self) -> date:
        first = fetch_value(self.timeline.db, "select min(first_viewed_at)::date from viewed_items")
        return first or self.timeline.cutoff

    @cached_property
    def busy_since(self) -> date:
        """The date of the log's hundredth view, so that a few stray early rows do not age it."""
        times = self.timeline.log["at_ms"]
        if len(times) < 100:
            return self.first_view
        return fetch_value(
            self.timeline.db, "select to_timestamp($ms / 1000)::date", ms=int(np.partition(times, 99)[99])
        )

    def cut(self, cutoff: date) -> tuple[Dataset, Window]:
        weights = view_weights(self.timeline.db, self.project, self.store, self.project.window_end(cutoff))
        dataset = self.timeline.dataset(cutoff)
        return dataset, window_after(self.timeline, dataset, USERS_PER_CUTOFF, weights)

    def fingerprint(self, through: date) -> str:
        """Hash all that is known up to a date, and nothing that tomorrow's rows would change."""
        versions = code_versions(__name__)
        for table in filter(None, self.known):
            if isinstance(table, SourceTable):
                versions[table.name] = table.digest_through(through)
            else:  # what holds from day to day, and what an LLM has added to the cards
                versions |= {origin: one for origin, one in table.lineage.items() if not DAILY.search(origin)}
        return digest([through, versions, outside_inputs(self.project, self.store, through)])

    def pool(self, through: date, tuned: Tuned) -> Pool:
        # Windows that reach past the log's last view say little, and in the end nothing.
        times = self.timeline.log["at_ms"]
        last_ms = times.max(initial=0, where=times < self.timeline.end_ms(through))
        silent_days = (self.timeline.end_ms(through) - 1 - int(last_ms)) // 86_400_000 if last_ms else 0
        cutoffs = earlier_cutoffs(self.project, through - timedelta(days=silent_days), self.first_view)
        stride = max(self.project.horizon_days // grid_step(self.project) // 2, 1)  # half a window apart
        newest = cutoffs[: (JUDGED_WINDOWS - 1) * stride + 1]
        judged = newest[::stride]
        tasks = (self._task(cutoff, tuned, cutoff in judged, cutoff in newest) for cutoff in cutoffs)
        results = zip(
            cutoffs, on_threads(lambda task: task(), tasks, self.project.runtime.threads), strict=True
        )
        training, judging, orders, totals, groups = [], [], [], {}, 0
        for cutoff, made in track(results, "earlier cutoffs"):
            training.append(made.sampled().rows.drop_columns("is_sampled"))
            totals[cutoff] = {order: sum(values) for order, values in made.order_ndcg.items()}
            groups += made.groups
            if cutoff in judged:
                judging.append(made.rows.drop_columns("is_sampled"))
                ndcg = {order: pa.array(values, pa.float64()) for order, values in made.order_ndcg.items()}
                orders.append(pa.table({"cutoff": pa.repeat(cutoff, made.groups), **ndcg}))
            if groups >= ENOUGH_GROUPS and len(totals) >= ENOUGH_WINDOWS:
                break
        return Pool(
            pa.concat_tables(training), pa.concat_tables(judging), pa.concat_tables(orders), totals, groups
        )

    def _task(self, cutoff: date, tuned: Tuned, is_judged: bool, keep_whole: bool) -> Callable[[], Replayed]:
        """Do the part that needs the database, which belongs to the calling thread, and return the rest."""
        path = self.store.derived / training_cache.ROWS / f"{cutoff}.parquet"
        fingerprint = digest([self.fingerprint(self.project.window_end(cutoff)), tuned.model_dump()])
        save = partial(self._save, path, fingerprint, keep_whole)
        if found := training_cache.load(self.project, path, fingerprint):
            cached = Replayed(found[0], **found[1])
            if cached.is_whole and not keep_whole:
                return lambda: save(cached)
            if cached.is_whole or not is_judged:
                return lambda: cached
        inputs = (routes_of(self.project, tuned), features_of(self.project, tuned), *self.cut(cutoff))
        return lambda: save(replay(*inputs))

    def _save(self, path: Path, fingerprint: str, keep_whole: bool, made: Replayed) -> Replayed:
        made = made if keep_whole else made.sampled()
        about = {"order_ndcg": made.order_ndcg, "is_whole": made.is_whole}
        training_cache.save(self.project, path, fingerprint, made.rows, **about)
        return made
