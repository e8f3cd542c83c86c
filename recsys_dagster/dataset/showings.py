"""Impressions with their outcomes, and the curve that they give."""

from datetime import date

import pyarrow as pa

from recsys_dagster.packaged import query
from recsys_dagster.project import Project
from recsys_dagster.sources.grades import define_graded_views
from recsys_dagster.statistics.examination import Curve, fit_curve
from recsys_dagster.store import Connection, Store
from recsys_dagster.store.serving_log import define_serving_log, publications

NO_CATALOG = "(select '' as item_id, '' as series, null::date as known_on where false)"
SERVED_SETS = pa.schema({"publication": pa.string(), "served_from": pa.timestamp("us", "UTC")})


def sets_served(project: Project, store: Store, through: date) -> list[dict[str, object]]:
    """Return the publications served by the end of `through`. Of those served from one instant, the last."""
    entries = {
        entry["served_from"]: {name: entry[name] for name in SERVED_SETS.names}
        for entry in publications(store)
        if entry["served_from"] < project.end_of(through)
    }
    return list(entries.values())


def define_showings(db: Connection, project: Project, store: Store, through: date) -> None:
    """Make the temp table `showings` from `impressions`, `views` and `catalog`, using no row after `through`."""
    define_serving_log(db, store, before=project.end_of(through))
    define_graded_views(db, project)
    db.register("served_sets", pa.Table.from_pylist(sets_served(project, store, through), SERVED_SETS))
    catalog = "catalog" if project.items and project.items.series else NO_CATALOG
    db.execute(
        f"create or replace temp table showings as {query('dataset/showings').format(catalog=catalog)}",
        {"through": through, "shuffled_surfaces": list(project.exposure.shuffled_surfaces)},
    )


def curve_of_showings(db: Connection, only_shuffled: bool) -> Curve | None:
    """Fit the curve. It is examination only if `only_shuffled`: otherwise relevance is mixed in."""
    counts = db.execute(query("dataset/position_counts"), {"only_shuffled": only_shuffled}).fetchnumpy()
    return fit_curve(**counts)
