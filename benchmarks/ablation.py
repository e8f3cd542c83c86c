"""What each route and feature family adds to the lists, and what it costs.

Each variant is a setting of the project file. Its ranker is trained once, by the product's own replay of
earlier cutoffs, and then scored on a sample of users at later cutoffs. One store serves all variants.
"""

import time
from dataclasses import dataclass, field
from datetime import date, timedelta

import numpy as np
import pyarrow as pa
from harness import Bench, heading, row
from threadpoolctl import threadpool_limits

from recsys_dagster.dataset.timeline import Dataset, Timeline
from recsys_dagster.orchestration.launch import run_cutoff
from recsys_dagster.project import Project
from recsys_dagster.ranking.examples import Examples
from recsys_dagster.ranking.features import Feature, FeatureTable, all_features, features_of, roles_of
from recsys_dagster.ranking.labels import window_after
from recsys_dagster.ranking.ranker import Ranker
from recsys_dagster.ranking.replay import ndcg_of, replay
from recsys_dagster.ranking.training_set import USERS_PER_CUTOFF, earlier_cutoffs, is_enough
from recsys_dagster.retrieval.merge import retrieve
from recsys_dagster.retrieval.routes import built_in, routes_of
from recsys_dagster.retrieval.simple_orders import POPULARITIES, best_order
from recsys_dagster.statistics.intervals import paired_interval
from recsys_dagster.store.reading import open_cutoff
from recsys_dagster.workspace import open_workspace

HELD_OUT = {"fiction": 8}  # windows, where one holds few users
USERS_PER_WINDOW = 2700  # a large service gets three times as many, and the merge holds 8,192 at once
TIMED_USERS, ADDED_DEPTH = 1000, 20
NOTE = (
    "The ranker's NDCG@10 on the held-out windows, for sampled users who went on to view a known title, so it "
    "is higher than the scorer's. The change has a paired 95% interval over users, which leaves out the "
    "chance in training: the retrained defaults show that. CPU seconds are those of retrieval, "
    "features and scoring; fitting the routes is paid once per cutoff."
)
COLUMNS = (
    "variant",
    "NDCG@10",
    "change",
    "candidates a user",
    "CPU s per 1,000 users",
    "CPU s to fit routes",
)


@dataclass
class Variant:
    name: str
    project: Project
    is_reversed: bool = False
    """The trees sample features, so another order of the same ones shows what training alone changes."""
    ranker: Ranker | None = None
    ndcg: list[np.ndarray] = field(default_factory=list)

    @property
    def features(self) -> list[Feature]:
        return features_of(self.project)[:: -1 if self.is_reversed else 1]


def variants_of(project: Project) -> list[list[Variant]]:
    """Return the variants in groups that have the same candidates, the defaults first."""

    def changed(name: str, section: str, **settings: object) -> Variant:
        update = {section: getattr(project, section).model_copy(update=settings)}
        return Variant(name, project.model_copy(update=update))

    used = features_of(project)
    names = [feature.name for feature in used]
    same_candidates = [
        Variant("defaults", project),
        Variant("defaults, retrained", project, is_reversed=True),
    ]
    for family in dict.fromkeys(feature.family for feature in used):
        same_candidates.append(changed(f"without {family} features", "ranking", without=(family,)))
    if optional := [f.name for f in all_features(project) if f.when(project) and f.name not in names]:
        added = ", ".join(f"`{name}`" for name in optional)
        same_candidates.append(changed(f"with {added}", "ranking", features=(*names, *optional)))

    groups, depths = [same_candidates], project.retrieval.depths(project.list_size)
    for name, own in built_in(project).items():
        if name != "popularity" and own:  # popularity cannot be turned off
            label, depth = ("without", 0) if name in depths else ("with", ADDED_DEPTH)
            routes = project.retrieval.routes | {name: depth}
            groups.append([changed(f"{label} the `{name}` route", "retrieval", routes=routes)])
    return groups


def ablation(bench: Bench, cutoffs: dict[str, list[str]]) -> None:
    """The held-out windows end by each project's first cutoff, so none overlaps a reported one."""
    for name, days in cutoffs.items():
        store, last = bench.store(name), date.fromisoformat(min(days))
        workspace = open_workspace(store.project, store.home)
        project = workspace.project
        text = ["item_embeddings"] if project.has_text else []
        run_cutoff(workspace, last, up_to=["eligible_items", "user_histories", *text])
        held_out = [last - timedelta(project.horizon_days * n) for n in range(HELD_OUT.get(name, 2), 0, -1)]
        db, _ = open_cutoff(project, workspace.store, last)
        with db, threadpool_limits(1, "blas"):
            timeline, groups = Timeline(db, project, last), variants_of(project)
            _train(timeline, groups, held_out[0])
            users = np.concatenate([_score(timeline, groups, cutoff) for cutoff in held_out])
            windows = f"{len(held_out)} windows from {held_out[0]} to {last}, {len(users):,} user-windows."
            heading(f"Ablation: {name}", f"{windows} {NOTE}", *COLUMNS)
            _print(groups, users, timeline.dataset(held_out[-1]))
        store.remove()


def _replayed(
    group: list[Variant], dataset: Dataset, window, sample_negatives: bool, totals=None
) -> pa.Table:
    """Replay once, with every feature that any of the group needs."""
    widest = max(group, key=lambda variant: len(variant.features))
    replayed = replay(widest.project, dataset, window, sample_negatives)
    rows = replayed.rows
    if totals is not None:
        totals.append({order: ndcg.sum() for order, ndcg in replayed.order_ndcg.items()})
    cutoffs = pa.array(np.full(len(rows), dataset.cutoff, "datetime64[D]"))
    return rows.append_column("user_id", rows["user_code"]).append_column("cutoff", cutoffs)


def _examples(timeline: Timeline, rows: pa.Table, variant: Variant) -> Examples:
    timeline.db.register("replayed", rows)
    return Examples.read(timeline.db, "replayed", [feature.name for feature in variant.features])


def _train(timeline: Timeline, groups: list[list[Variant]], cutoff: date) -> None:
    first_view = timeline.db.execute("select min(first_viewed_at)::date from viewed_items").fetchall()[0][0]
    pools: list[list[pa.Table]] = [[] for _ in groups]
    counts, totals = np.zeros(len(groups), int), []
    for earlier in earlier_cutoffs(timeline.project, cutoff, first_view):
        wanting = [place for place, pool in enumerate(pools) if not is_enough(counts[place], len(pool))]
        if not wanting:
            break
        dataset = timeline.dataset(earlier)
        window = window_after(timeline, dataset, USERS_PER_CUTOFF)
        for place in wanting:
            pools[place].append(_replayed(groups[place], dataset, window, True, None if place else totals))
            counts[place] += len(pools[place][-1]["user_code"].unique())
    for group, pool in zip(groups, pools, strict=True):
        for variant in group if pool else ():
            examples, roles = _examples(timeline, pa.concat_tables(pool), variant), roles_of(variant.features)
            popularity = best_order(totals, POPULARITIES)
            variant.ranker = Ranker.fit(examples, roles, timeline.project.runtime.threads, popularity)
    if not all(variant.ranker for group in groups for variant in group):
        raise SystemExit(f"There is too little history before {cutoff} to train a ranker.")


def _score(timeline: Timeline, groups: list[list[Variant]], cutoff: date) -> np.ndarray:
    """Add one window to each variant's NDCG, and return its users. One with no retrieved positive scores 0."""
    dataset = timeline.dataset(cutoff)
    window = window_after(timeline, dataset, USERS_PER_WINDOW)
    for group in groups:
        rows = _replayed(group, dataset, window, sample_negatives=False)
        reached = np.isin(window.user_codes, rows["user_code"].to_numpy())
        for variant in group:
            held, ndcg = _examples(timeline, rows, variant), np.zeros(len(reached))
            ndcg[reached] = ndcg_of(
                held.groups, variant.ranker.score(held.values), held.labels, held.positives
            )
            variant.ndcg.append(ndcg)
    return window.user_codes


def _print(groups: list[list[Variant]], users: np.ndarray, dataset: Dataset) -> None:
    defaults = np.concatenate(groups[0][0].ndcg)
    codes = np.flatnonzero(dataset.users.lengths)
    codes = codes[:: max(len(codes) // TIMED_USERS, 1)][:TIMED_USERS]
    for group in groups:
        routes, start = routes_of(group[0].project), time.process_time()
        for route in routes:
            route.fit(dataset, len(dataset.users))
        fitting = time.process_time() - start
        for variant in group:
            features, seconds = FeatureTable(variant.features, dataset.titles), []
            for _ in range(3):
                start, batch = time.process_time(), dataset.batch(codes)
                candidates = retrieve(routes, batch)
                variant.ranker.score(features(batch, candidates))
                seconds.append(time.process_time() - start)
            ndcg = np.concatenate(variant.ndcg)
            gap = paired_interval(ndcg, defaults, user=users)
            row(
                variant.name,
                f"{ndcg.mean():.4f}",
                "" if variant is groups[0][0] else f"{gap.mean:+.4f} ({gap.low:+.4f} to {gap.high:+.4f})",
                f"{len(candidates.pairs) / len(codes):.0f}",
                f"{min(seconds) * 1000 / len(codes):.3f}",
                f"{fitting:.2f}",
            )
