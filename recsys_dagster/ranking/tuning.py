"""Tune a project on its closed windows, now and then, and keep the result until the next time."""

from datetime import date, timedelta

import numpy as np
import pyarrow as pa
from threadpoolctl import threadpool_limits

from recsys_dagster.dataset.timeline import Known, Timeline
from recsys_dagster.parallel import on_threads
from recsys_dagster.progress import track
from recsys_dagster.project import Project
from recsys_dagster.ranking import training_cache
from recsys_dagster.ranking.examples import Examples
from recsys_dagster.ranking.features import features_of, roles_of
from recsys_dagster.ranking.pool import Past
from recsys_dagster.ranking.rehearsal import Trainer
from recsys_dagster.ranking.route_search import Finding, RouteSearch
from recsys_dagster.retrieval.routes import routes_of
from recsys_dagster.retrieval.routes.over_models import ModelRoute
from recsys_dagster.retrieval.tuned import UNTUNED, Tuned, Tuning
from recsys_dagster.store import Connection, Store, append

PERIOD_DAYS = 28
WINDOWS = 4
FEWEST_USERS = 1000  # over those windows. With fewer, a search would follow chance.
TREES, USUAL_TREES = (1, 10, 25, 50, 100), 25
COLUMNS = pa.schema(
    {
        "route": pa.string(),
        "depth": pa.int32(),
        "settings": pa.string(),
        "gain": pa.float64(),
        "sole_hits": pa.float64(),
    }
)


def tuning_date(cutoff: date, first_view: date, horizon_days: int) -> date:
    """Return the last date of the rows that tune `cutoff`. It moves once a period, or as a young log doubles.

    >>> [tuning_date(date(2025, 1, day), date(2025, 1, 1), 1).day for day in (2, 4, 5, 8, 9, 28)]
    [2, 3, 5, 5, 9, 17]
    """
    age, period = max((cutoff - first_view).days, 0), max(PERIOD_DAYS, horizon_days)
    return first_view + timedelta(days=age // period * period or 2 ** age.bit_length() // 2)


def write_tuning(db: Connection, project: Project, store: Store, cutoff: date, known: Known) -> Tuning:
    past = Past(Timeline(db, project, cutoff), store, known)
    through = min(tuning_date(cutoff, past.busy_since, project.horizon_days), cutoff)
    path, fingerprint = (
        store.derived / training_cache.TUNINGS / f"{through}.parquet",
        past.fingerprint(through),
    )
    if cached := training_cache.load(project, path, fingerprint):
        rows, tuning = cached[0], Tuning.model_validate(cached[1])
    else:
        with threadpool_limits(1, "blas"):
            rows, tuning = _search(past, through)
        training_cache.save(project, path, fingerprint, rows, **tuning.model_dump(mode="json"))
    append(db, "tuning", rows)
    return tuning


def _search(past: Past, through: date) -> tuple[pa.Table, Tuning]:
    project, horizon = past.project, timedelta(days=past.project.horizon_days)
    cutoffs = [through - horizon * back for back in range(1, WINDOWS + 1)]
    cutoffs = [cutoff for cutoff in cutoffs if cutoff >= past.first_view]
    if sum(map(past.timeline.returning_users, cutoffs)) < FEWEST_USERS:
        return _rows(project, UNTUNED, []), Tuning(trees=USUAL_TREES)
    search = RouteSearch(project)
    windows = on_threads(lambda cut: search.rows(*cut), map(past.cut, cutoffs), project.runtime.threads)
    rows = pa.concat_tables(track(windows, "tuning", len(cutoffs)))
    if not (len(rows) and any(feature.linear for feature in search.features)):
        return _rows(project, UNTUNED, []), Tuning(trees=USUAL_TREES)
    tuned, findings = search.choose(rows)
    del rows
    tree_ndcg = _ndcg_by_trees(past, through, tuned)
    trees = fewest_trees(tree_ndcg)
    means = {count: float(values.mean()) for count, values in tree_ndcg.items()}
    tuning = Tuning(routes=tuned, trees=trees, through=through, ndcg_by_trees=means, figures={"trees": trees})
    return _rows(project, tuned, findings), tuning


def _ndcg_by_trees(past: Past, through: date, tuned: Tuned) -> dict[int, np.ndarray]:
    """Return each held-out user's NDCG with each number of trees. The daily training reuses these replays."""
    project, pool, features = past.project, past.pool(through, tuned), features_of(past.project, tuned)
    examples, windows = (
        Examples.of(rows, [one.name for one in features]) for rows in (pool.training, pool.judging)
    )
    horizon = timedelta(days=project.horizon_days)
    trainer = Trainer(examples, roles_of(features), pool.order_totals, horizon, project.runtime.threads)
    ranker, held_out = trainer.rehearse(max(TREES), windows)
    if not ranker or len(held_out) < 2:
        return {}
    ndcg = {count: held_out.ndcg(ranker.first(count).score(held_out.values)) for count in TREES}
    return {0: held_out.ndcg(ranker.prior.score(held_out.values))} | ndcg


def fewest_trees(ndcg: dict[int, np.ndarray]) -> int:
    """Return the fewest that come within half a standard error of the best."""
    if not ndcg:  # with so few windows, trees would learn their accidents
        return TREES[0]
    best = max((ndcg[count] for count in TREES), key=np.mean)
    gaps = {count: best - ndcg[count] for count in TREES}
    return next(count for count, gap in gaps.items() if gap.mean() <= gap.std() / np.sqrt(len(gap)) / 2)


def _rows(project: Project, tuned: Tuned, findings: list[Finding]) -> pa.Table:
    """Return a row for each route, whose depth is null if it is unused."""
    rows: dict[str, dict[str, object]] = {route.name: {"route": route.name} for route in routes_of(project)}
    for route, depth in routes_of(project, tuned).items():
        if route.name not in tuned.unused:
            settings = dict(route.settings) if isinstance(route, ModelRoute) else {}
            words = (f"{key} = {value:g}" for key, value in settings.items() if not isinstance(value, str))
            rows[route.name] |= {"depth": depth, "settings": ", ".join(words)}
    for finding in findings:
        rows[finding.route] |= vars(finding)
    return pa.Table.from_pylist(list(rows.values()), COLUMNS)
