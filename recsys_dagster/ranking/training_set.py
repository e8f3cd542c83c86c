"""Pool the labelled candidates of many earlier cutoffs, all of whose windows end by this one."""

import re
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta
from functools import partial

import pyarrow as pa
from threadpoolctl import threadpool_limits

from recsys_dagster.dataset.timeline import Dataset, Known, Timeline
from recsys_dagster.digests import code_versions, digest
from recsys_dagster.parallel import on_threads
from recsys_dagster.plugins import plugin_sources
from recsys_dagster.progress import track
from recsys_dagster.project import Project
from recsys_dagster.ranking.exposure_weights import view_weights, weights_digest
from recsys_dagster.ranking.features import features_of, roles_of
from recsys_dagster.ranking.features.base import Roles
from recsys_dagster.ranking.labels import Window, negative_policy, window_after
from recsys_dagster.ranking.replay import replay
from recsys_dagster.ranking.training_cache import CutoffRows, load_rows, save_rows
from recsys_dagster.store import Check, Connection, SourceTable, Store, Table, append, fetch_value
from recsys_dagster.store.batches import append_all

# Bounds that keep training from growing with the service.
USERS_PER_CUTOFF = 400
GATE_USERS = 1000
ENOUGH_GROUPS = 5_000
ENOUGH_WINDOWS = 24
MAX_CUTOFFS = 96
CUTOFFS_PER_HORIZON = 4

DAILY = re.compile(r" through |^(?!item_enrichment)\w+$")  # in a lineage: sources' rows, and other assets
CLOSED_WINDOWS = Check("no_row_after_cutoff", "Every label's window ends by the cutoff.")


class TrainingSet(Table):
    features: list[str]
    roles: Roles
    negatives: str
    positives: str
    order_totals: dict[date, dict[str, float]]
    """For each earlier cutoff, each simple order's NDCG, summed over its users."""


def earlier_cutoffs(project: Project, cutoff: date, first_view: date) -> list[date]:
    """Return cutoffs whose windows end by `cutoff`, newest first.

    They lie on a fixed grid of dates, so that tomorrow's run can reuse nearly all of today's rows.
    """
    step = max(project.horizon_days // CUTOFFS_PER_HORIZON, 1)
    newest = (cutoff.toordinal() - project.horizon_days) // step * step
    return [date.fromordinal(day) for day in range(newest, first_view.toordinal() - 1, -step)[:MAX_CUTOFFS]]


def is_enough(groups: int, cutoffs: int) -> bool:
    return groups >= ENOUGH_GROUPS and cutoffs >= ENOUGH_WINDOWS


def outside_inputs(project: Project, store: Store, cutoff: date) -> object:
    """Describe what rows with labels up to `cutoff` depend on, besides tables and settings."""
    plugins = plugin_sources(project, [*project.retrieval.routes, *project.ranking.features])
    return plugins, weights_digest(project, store, cutoff)


def write_training_set(
    db: Connection, project: Project, store: Store, cutoff: date, known: Known
) -> TrainingSet:
    pool, features = _Pool(Timeline(db, project, cutoff), store, known), features_of(project)
    last_closed = cutoff - timedelta(days=project.horizon_days)
    totals: dict[date, dict[str, float]] = {}
    groups = 0

    def pooled() -> Iterator[dict[str, pa.Table]]:
        nonlocal groups
        for earlier, made in track(pool.rows(), "earlier cutoffs"):
            totals[earlier] = made.order_totals
            groups += made.groups
            yield {"training_set": made.rows}
            if is_enough(groups, len(totals)):
                return

    with threadpool_limits(1, "blas"), ThreadPoolExecutor(1) as aside:
        replaying = aside.submit(replay, project, *pool.cut(last_closed, GATE_USERS), sample_negatives=False)
        append_all(db, pooled())
    append(db, "gate_rows", replaying.result().rows)
    append(db, "gate_orders", pa.table(replaying.result().order_ndcg))
    if not totals:
        db.execute("create table training_set as from gate_rows limit 0")
    counts = "select count(*) filter (label = 1), count(*) filter (cutoff > $last) from training_set"
    [(positives, unclosed)] = db.execute(counts, {"last": last_closed}).fetchall()
    is_unweighted = project.exposure.weigh_training and view_weights(db, project, store, cutoff) is None
    return TrainingSet(
        features=[feature.name for feature in features],
        roles=roles_of(features),
        negatives=negative_policy(project),
        positives=project.ranking.positives if project.impressions else "all",
        order_totals=totals,
        figures={"groups": groups, "cutoffs": len(totals), "positives": positives},
        notes=["Training is not weighted by exposure: the log does not identify the examination curve."]
        * is_unweighted,
        problems={
            CLOSED_WINDOWS.name: f"{unclosed:,} rows have a window that ends after the cutoff"
            if unclosed
            else None
        },
    )


class _Pool:
    def __init__(self, timeline: Timeline, store: Store, known: Known) -> None:
        self.timeline, self.project, self.store, self.known = timeline, timeline.project, store, known

    def rows(self) -> Iterator[tuple[date, CutoffRows]]:
        """Yield each earlier cutoff's rows, newest first."""
        timeline = self.timeline
        first_view = fetch_value(timeline.db, "select min(first_viewed_at)::date from viewed_items")
        cutoffs = earlier_cutoffs(self.project, timeline.cutoff, first_view or timeline.cutoff)
        results = on_threads(lambda work: work(), map(self._work, cutoffs), self.project.runtime.threads)
        return zip(cutoffs, results, strict=True)

    def cut(self, cutoff: date, user_limit: int) -> tuple[Dataset, Window]:
        weights = view_weights(self.timeline.db, self.project, self.store, self.project.window_end(cutoff))
        dataset = self.timeline.dataset(cutoff)
        return dataset, window_after(self.timeline, dataset, user_limit, weights)

    def _work(self, cutoff: date) -> Callable[[], CutoffRows]:
        """Do the part that needs the database, which belongs to the calling thread, and return the rest."""
        fingerprint = self._fingerprint(cutoff)
        if cached := load_rows(self.project, self.store, cutoff, fingerprint):
            return lambda: cached
        return partial(self._replay, fingerprint, *self.cut(cutoff, USERS_PER_CUTOFF))

    def _replay(self, fingerprint: str, dataset: Dataset, window: Window) -> CutoffRows:
        replayed = replay(self.project, dataset, window, sample_negatives=True)
        totals = {order: float(values.sum()) for order, values in replayed.order_ndcg.items()}
        made = CutoffRows(replayed.rows, len(next(iter(replayed.order_ndcg.values()))), totals)
        save_rows(self.project, self.store, dataset.cutoff, fingerprint, made)
        return made

    def _fingerprint(self, cutoff: date) -> str:
        """Hash all that one earlier cutoff's rows depend on, and nothing that tomorrow's rows would change."""
        end, versions = self.project.window_end(cutoff), code_versions(__name__)
        for table in filter(None, self.known):
            if isinstance(table, SourceTable):
                versions[table.name] = table.digest_through(end)
            else:  # what holds from day to day, and what an LLM has added to the cards
                versions |= {origin: one for origin, one in table.lineage.items() if not DAILY.search(origin)}
        return digest([cutoff, versions, outside_inputs(self.project, self.store, end)])
