"""The `exposure_estimates` table: naive and corrected estimates for the ranker and the baselines."""

import numpy as np
import pyarrow as pa

from recsys_dagster.evaluation.window import current_window
from recsys_dagster.experiments.exposure.curve import FEWEST_TOP_VIEWS, FLAT, Curve
from recsys_dagster.experiments.exposure.estimates import credits, self_normalised
from recsys_dagster.experiments.exposure.showings import curve_of_showings, define_showings
from recsys_dagster.packaged import query
from recsys_dagster.ranking.simple_orders import COSINE, simple_lists
from recsys_dagster.store import Build

ESTIMATES = pa.schema(
    dict.fromkeys(["system", "metric", "estimator"], pa.string())
    | dict.fromkeys(
        ["value", "low", "high", "effective_views", "shown_in_window", "ever_shown"], pa.float64()
    )
    | dict.fromkeys(["views", "users"], pa.int64())
)
USERS_SHOWN = "select user_code from shown_pairs"


def write_exposure_estimates(build: Build) -> None:
    db, project, facts = build.db, build.project, build.about.facts
    define_showings(db, project, build.store, project.window_end(build.cutoff))
    has_positions = build.value("select count(position) > 0 from showings")
    shuffled, logged = (curve_of_showings(db, only_shuffled) for only_shuffled in (True, False))
    curves = {"naive": FLAT}
    if curve := shuffled or logged:
        curves["corrected" if shuffled else "outer bound"] = curve
        low, high = curve.bounds().tolist()
        facts["curve"] = {"examination": curve.examination.tolist(), "low": low, "high": high}
    facts["identified"], facts["max_weight"] = shuffled is not None, project.exposure.max_weight
    facts["finding"] = _finding(build, has_positions, shuffled is not None)

    rows, facts["no_estimates"] = [], "There are no estimates until the window has closed."
    if current_window(build) != "open":
        parameters = {"cutoff": build.cutoff, "has_positions": has_positions}
        db.execute(f"create temp table shown_pairs as {query('exposure/shown_pairs')}", parameters)
        if build.value("select count(*) from shown_pairs where viewed"):
            rows = [
                row for system in _define_system_lists(build) for row in _estimates(build, system, curves)
            ]
        facts["no_estimates"] = (
            "There are no estimates: in the window, no listed user viewed a title on first being shown it."
        )
    build.append("exposure_estimates", pa.Table.from_pylist(rows, ESTIMATES))
    build.note(facts["finding"])


def _finding(build: Build, has_positions: bool, identified: bool) -> str:
    if not has_positions:
        return "The impressions have no positions, so estimates cannot be corrected for exposure."
    [(shuffled, at_top)] = build.db.execute(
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


def _define_system_lists(build: Build) -> list[str]:
    """Make the temp table `system_lists`, for the users with an impression. Return the systems."""
    db, size = build.db, build.project.list_size
    db.execute(f"create temp table system_lists as {query('exposure/ranked_lists')}", {"list_size": size})
    simple = {build.inputs["ranker"].about.facts["best_popularity"]: "popularity"}
    if COSINE in build.inputs["candidates"].about.facts["simple_orders"]:
        simple[COSINE] = COSINE
    for order, system in simple.items():
        for lists in simple_lists(db, [order], size, USERS_SHOWN):
            db.register("simple", lists)
            db.execute("insert into system_lists select ?, user_code, title_code, rank from simple", [system])
    has_model = build.inputs["ranker"].about.facts["trained"]
    return ["served", *["ranker"] * has_model, *sorted(simple.values())]


def _estimates(build: Build, system: str, curves: dict[str, Curve]) -> list[dict[str, object]]:
    db, project, which = build.db, build.project, {"system": system}
    [support] = db.sql(query("exposure/support"), params=which).to_arrow_table().to_pylist()
    views = db.execute(query("exposure/credited_views"), which).fetchnumpy()
    user, position, rank = (np.asarray(views[name]) for name in ("user_code", "position", "rank"))
    return [
        {"system": system, "metric": metric, "estimator": estimator, "views": len(user), **support}
        | self_normalised(user, position, credit, curve, project.exposure.max_weight)._asdict()
        for metric, credit in credits(rank, project.list_size).items()
        for estimator, curve in curves.items()
    ]
