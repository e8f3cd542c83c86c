"""Pool the labelled candidates of many earlier cutoffs, all of whose windows end by this one."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from datetime import date, timedelta
from functools import partial

import numpy as np
import pyarrow as pa
from threadpoolctl import threadpool_limits

from recsys_dagster.dataset.scene import Scene, Timeline
from recsys_dagster.experiments.exposure.weights import define_view_weights, weights_digest
from recsys_dagster.packaged import code_version
from recsys_dagster.parallel import on_threads
from recsys_dagster.plugins import plugin_sources
from recsys_dagster.progress import track
from recsys_dagster.project import Project
from recsys_dagster.ranking.features import features_of, roles_of
from recsys_dagster.ranking.labels import Window, negative_policy, window_after
from recsys_dagster.ranking.replay import Replayed, replay
from recsys_dagster.ranking.training_cache import CutoffRows, load_rows, save_rows
from recsys_dagster.store import Build, Check
from recsys_dagster.store.batches import append_all
from recsys_dagster.store.table import digest

# Bounds that keep training from growing with the service.
USERS_PER_CUTOFF = 400
GATE_USERS = 1000
ENOUGH_GROUPS = 5_000
ENOUGH_WINDOWS = 24
MAX_CUTOFFS = 96
CUTOFFS_PER_HORIZON = 4


def earlier_cutoffs(project: Project, cutoff: date, first_view: date) -> list[date]:
    """Return cutoffs whose windows end by `cutoff`, newest first.

    They lie on a fixed grid of dates, so that tomorrow's run can reuse nearly all of today's rows.
    """
    step = max(project.horizon_days // CUTOFFS_PER_HORIZON, 1)
    newest = (cutoff.toordinal() - project.horizon_days) // step * step
    return [date.fromordinal(day) for day in range(newest, first_view.toordinal() - 1, -step)[:MAX_CUTOFFS]]


def is_enough(groups: int, cutoffs: int) -> bool:
    return groups >= ENOUGH_GROUPS and cutoffs >= ENOUGH_WINDOWS


def outside_inputs(build: Build, day: date) -> object:
    """Describe what rows with labels up to `day` depend on, besides tables and settings."""
    project = build.project
    plugins = plugin_sources(project, [*project.retrieval.routes, *project.ranking.features])
    return plugins, weights_digest(project, build.store, day)


def write_training_set(build: Build) -> None:
    project, pool = build.project, _Pool(build)
    totals: dict[str, dict[str, float]] = {}
    groups = 0

    def pooled() -> Iterator[dict[str, pa.Table]]:
        nonlocal groups
        for cutoff, made in track(pool.rows(), "earlier cutoffs"):
            totals[cutoff.isoformat()] = made.order_totals
            groups += made.groups
            yield {"training_set": made.rows}

    with threadpool_limits(1, "blas"), ThreadPoolExecutor(1) as aside:
        replaying = aside.submit(pool.gate_replay())
        append_all(build, pooled())
    gate = replaying.result()
    build.append("gate_rows", gate.rows)
    build.append("gate_orders", pa.table(gate.order_ndcg))
    if project.exposure.weigh_training and not pool.define_weights(build.cutoff):
        build.note("Training is not weighted by exposure: the log does not identify the examination curve.")
    if not totals:
        build.db.execute("create table training_set as from gate_rows limit 0")
    features = features_of(project)
    build.about.facts |= {
        "features": [feature.name for feature in features],
        "roles": asdict(roles_of(features)),
        "negatives": negative_policy(project),
        "positives": project.ranking.positives if project.impressions else "all",
        "order_totals": totals,
    }
    build.figures(
        groups=groups,
        cutoffs=len(totals),
        positives=build.value("select count_if(label = 1) from training_set") or 0,
    )


class _Pool:
    def __init__(self, build: Build) -> None:
        self.build, self.project = build, build.project
        self.timeline = Timeline(build.db, build.project, build.cutoff)
        self.user_ids = (
            build.db.sql("select user_id from listed_users").to_arrow_table()["user_id"].combine_chunks()
        )
        first_view = build.value("select min(first_viewed_at)::date from viewed_items")
        self.cutoffs = earlier_cutoffs(self.project, build.cutoff, first_view or build.cutoff)

    def rows(self) -> Iterator[tuple[date, CutoffRows]]:
        """Yield the newest cutoffs' rows until there are enough."""
        groups = 0
        results = on_threads(self._finish, map(self._prepare, self.cutoffs), self.project.runtime.threads)
        for count, (cutoff, made) in enumerate(zip(self.cutoffs, results, strict=True), 1):
            yield cutoff, made
            groups += made.groups
            if is_enough(groups, count):
                return

    def gate_replay(self) -> Callable[[], Replayed]:
        """Return the work of replaying all candidates of the last closed window. It needs no database."""
        cutoff = self.build.cutoff - timedelta(days=self.project.horizon_days)
        return partial(self._replay, *self._cut(cutoff, GATE_USERS), sample_negatives=False)

    def define_weights(self, day: date) -> bool:
        """Return whether views up to `day` are weighted by exposure, and if so define their weights."""
        build, project = self.build, self.project
        wanted = project.exposure.weigh_training and project.impressions is not None
        return wanted and define_view_weights(build.db, project, build.store, day)

    def _prepare(self, cutoff: date) -> tuple[str, CutoffRows | tuple[Scene, Window, pa.Array]]:
        """Do the part that needs the database, which belongs to the calling thread."""
        fingerprint = self._fingerprint(cutoff)
        return fingerprint, load_rows(self.build.store, cutoff, fingerprint) or self._cut(
            cutoff, USERS_PER_CUTOFF
        )

    def _finish(self, prepared: tuple[str, CutoffRows | tuple[Scene, Window, pa.Array]]) -> CutoffRows:
        fingerprint, task = prepared
        if isinstance(task, CutoffRows):
            return task
        replayed = self._replay(*task, sample_negatives=True)
        totals = {order: float(values.sum()) for order, values in replayed.order_ndcg.items()}
        made = CutoffRows(replayed.rows, len(next(iter(replayed.order_ndcg.values()))), totals)
        save_rows(self.build.store, task[0].cutoff, fingerprint, made)
        return made

    def _cut(self, cutoff: date, user_limit: int) -> tuple[Scene, Window, pa.Array]:
        weighted = self.define_weights(self.project.window_end(cutoff))
        scene = self.timeline.scene(cutoff)
        series = (
            self.build.db.sql("select series from title_rows").to_arrow_table()["series"].combine_chunks()
        )
        return scene, window_after(self.timeline, scene, user_limit, weighted), series

    def _replay(self, scene: Scene, window: Window, series: pa.Array, sample_negatives: bool) -> Replayed:
        """Replay, and spell out the codes, which mean nothing at another cutoff."""
        replayed = replay(self.project, scene, window, sample_negatives)
        rows = replayed.rows
        keys = {
            "cutoff": np.full(len(rows), scene.cutoff, "datetime64[D]"),
            "user_id": self.user_ids.take(rows["user_code"]),
            "series": series.take(rows["title_code"]),
        }
        replayed.rows = pa.table(keys | {name: rows[name] for name in rows.column_names[2:]})
        return replayed

    def _fingerprint(self, cutoff: date) -> str:
        """Hash all that one earlier cutoff's rows depend on, and nothing that tomorrow's rows would change."""
        build, end = self.build, self.project.window_end(cutoff)
        sources = {name: table.digest_through(end) for name, table in build.inputs.items() if table.through}
        inherited = {
            key: value
            for key, value in build.about.lineage.items()
            if key.startswith("setting ") or key.endswith("item_enrichment")
        }
        model = build.inputs["item_embeddings"].about.facts["model"] if self.project.has_text else None
        return digest([cutoff, code_version(), sources, inherited, model, outside_inputs(build, end)])


def _open_windows(build: Build) -> str | None:
    last = build.cutoff - timedelta(days=build.project.horizon_days)
    count = build.value("select count(*) from training_set where cutoff > $last", last=last)
    return f"{count:,} rows have a window that ends after the cutoff" if count else None


CLOSED_WINDOWS = Check("no_row_after_cutoff", "Every label's window ends by the cutoff.", _open_windows)
