"""Fit each route's model once for a cutoff, and give the routes back with their models loaded."""

import pyarrow as pa
from threadpoolctl import threadpool_limits

from recsys_dagster.dataset.timeline import Dataset
from recsys_dagster.retrieval.routes import Routes
from recsys_dagster.retrieval.routes.over_models import ModelRoute
from recsys_dagster.store import Connection, Table, append, fetch_value


def write_models(db: Connection, dataset: Dataset, routes: Routes) -> Table:
    """`model_titles` says what the models' title codes stand for, so that they can be used without the dataset."""
    for route in (route for route in routes if isinstance(route, ModelRoute)):
        with threadpool_limits(1, "blas"):
            saved = route.kind.fit(dataset, route.settings).save()
        about = {
            "route": route.name,
            "model": route.kind.__name__,
            "settings": route.settings.model_dump_json(),
        }
        append(db, "models", pa.Table.from_pylist([about | {"bytes": len(saved)}]))
        append(
            db,
            "model_arrays",
            pa.table({"route": [route.name], "saved": pa.array([saved], pa.large_binary())}),
        )
    append(db, "model_titles", dataset.titles.rows.select(["title_code", "series"]))
    return Table()


def with_stored_models(db: Connection, dataset: Dataset, routes: Routes, audience_size: int) -> Routes:
    """A team's own routes keep no stored model, and are fitted here."""
    with threadpool_limits(1, "blas"):
        for route, depth in routes.items():
            if isinstance(route, ModelRoute):
                saved = fetch_value(db, "select saved from model_arrays where route = $name", name=route.name)
                route.use(route.kind.load(saved), dataset.titles, audience_size if depth else 0)
            else:
                route.fit(dataset, audience_size)
    return routes
