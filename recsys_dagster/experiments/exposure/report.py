"""The `exposure_estimates` table: naive and corrected estimates for the ranker and the baselines."""

from datetime import date

import numpy as np
import pyarrow as pa
from pydantic import BaseModel

from recsys_dagster.dataset.showings import curve_of_showings, define_showings
from recsys_dagster.experiments.exposure.estimates import credits, self_normalised
from recsys_dagster.packaged import query
from recsys_dagster.project import Project
from recsys_dagster.ranking.trained import TrainedRanker
from recsys_dagster.retrieval.simple_orders import COSINE, simple_lists
from recsys_dagster.statistics.examination import FEWEST_TOP_VIEWS, FLAT, Curve
from recsys_dagster.store import (
    Connection,
    Store,
    Table,
    append,
    fetch_value,
)

ESTIMATES = pa.schema(
    dict.fromkeys(["system", "metric", "estimator"], pa.string())
    | dict.fromkeys(
        ["value", "low", "high", "effective_views", "shown_in_window", "ever_shown"], pa.float64()
    )
    | dict.fromkeys(["views", "users"], pa.int64())
)
USERS_SHOWN = "select user_code from shown_pairs"


class Examination(BaseModel):
    """One value per position."""

    examination: list[float]
    low: list[float]
    high: list[float]


class ExposureEstimates(Table):
    identified: bool
    finding: str
    max_weight: float
    no_estimates: str = "There are no estimates until the window has closed."
    curve: Examination | None = None


def write_exposure_estimates(
    db: Connection,
    project: Project,
    store: Store,
    cutoff: date,
    is_open: bool,
    ranker: TrainedRanker,
    orders: list[str],
) -> ExposureEstimates:
    """`orders` are the simple orders that the candidates allow."""
    define_showings(db, project, store, project.window_end(cutoff))
    has_positions = fetch_value(db, "select count(position) > 0 from showings")
    shuffled, logged = (curve_of_showings(db, only_shuffled) for only_shuffled in (True, False))
    finding = _finding(db, has_positions, shuffled is not None)
    table, curves = (
        ExposureEstimates(
            identified=shuffled is not None,
            finding=finding,
            max_weight=project.exposure.max_weight,
            notes=[finding],
        ),
        {"naive": FLAT},
    )
    if curve := shuffled or logged:
        curves["corrected" if shuffled else "outer bound"] = curve
        low, high = curve.bounds().tolist()
        table.curve = Examination(examination=curve.examination.tolist(), low=low, high=high)
    rows = []
    if not is_open:
        parameters = {"cutoff": cutoff, "has_positions": has_positions}
        db.execute(f"create temp table shown_pairs as {query('experiments/shown_pairs')}", parameters)
        if fetch_value(db, "select count(*) from shown_pairs where viewed"):
            systems = _define_system_lists(db, project.list_size, ranker, orders)
            rows = [row for system in systems for row in _estimates(db, project, system, curves)]
        table.no_estimates = (
            "There are no estimates: in the window, no listed user viewed a title on first being shown it."
        )
    append(db, "exposure_estimates", pa.Table.from_pylist(rows, ESTIMATES))
    return table


def _finding(db: Connection, has_positions: bool, identified: bool) -> str:
    if not has_positions:
        return "The impressions have no positions, so estimates cannot be corrected for exposure."
    [(shuffled, at_top)] = db.execute(
        "select count(*), count(*) filter (viewed and position = 1) from showings where shuffled"
    ).fetchall()
    if identified:
        return f"Estimates are corrected for exposure, by a curve from {shuffled:,} impressions in shuffled order."
    if shuffled:
        return (
            f"Estimates cannot be corrected for exposure yet. The curve needs {FEWEST_TOP_VIEWS} views from the top "
            f"of shuffled lists, and lower positions to compare; {shuffled:,} impressions have given {at_top}."
        )
    return (
        "Estimates cannot be corrected for exposure: no impression is known to be of a shuffled list, so a position's "
        "effect cannot be told from the relevance of the titles put there. "
        "Set [exposure] randomised_share or shuffled_surfaces."
    )


def _define_system_lists(db: Connection, size: int, ranker: TrainedRanker, orders: list[str]) -> list[str]:
    """Make the temp table `system_lists`, for the users with an impression. Return the systems."""
    db.execute(f"create temp table system_lists as {query('experiments/ranked_lists')}", {"list_size": size})
    simple = {str(ranker.best_popularity): "popularity"}
    if COSINE in orders:
        simple[COSINE] = COSINE
    for order, system in simple.items():
        for lists in simple_lists(db, [order], size, USERS_SHOWN):
            db.register("simple", lists)
            db.execute("insert into system_lists select ?, user_code, title_code, rank from simple", [system])
    return ["served", *["ranker"] * ranker.trained, *sorted(simple.values())]


def _estimates(
    db: Connection, project: Project, system: str, curves: dict[str, Curve]
) -> list[dict[str, object]]:
    which = {"system": system}
    [support] = db.sql(query("experiments/support"), params=which).to_arrow_table().to_pylist()
    views = db.execute(query("experiments/credited_views"), which).fetchnumpy()
    user, position, rank = (np.asarray(views[name]) for name in ("user_code", "position", "rank"))
    return [
        {"system": system, "metric": metric, "estimator": estimator, "views": len(user), **support}
        | self_normalised(user, position, credit, curve, project.exposure.max_weight)._asdict()
        for metric, credit in credits(rank, project.list_size).items()
        for estimator, curve in curves.items()
    ]
