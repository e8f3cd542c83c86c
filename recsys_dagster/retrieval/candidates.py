"""Retrieve for every user, batch by batch, and store the merged candidates."""

from dataclasses import dataclass
from itertools import repeat

import numpy as np
import pyarrow as pa
from threadpoolctl import threadpool_limits

from recsys_dagster.content.vectors import as_column
from recsys_dagster.dataset.timeline import Dataset
from recsys_dagster.dataset.titles import Titles
from recsys_dagster.dataset.users import Batch, Users
from recsys_dagster.packaged import query
from recsys_dagster.parallel import map_batches
from recsys_dagster.progress import track
from recsys_dagster.project.ranking import Runtime
from recsys_dagster.retrieval.merge import NOT_FOUND, retrieve
from recsys_dagster.retrieval.routes import Routes
from recsys_dagster.retrieval.simple_orders import order_names, popularity_scores
from recsys_dagster.retrieval.user_vectors import stored_vectors
from recsys_dagster.store import Check, Connection, Table, append, fetch_value, identifier
from recsys_dagster.store.batches import append_all, limit_cache, read_by_user

UNIQUE_KEYS = Check(
    "unique_keys", "One row per user and title.", offending_rows=query("retrieval/repeated_candidates")
)


class CandidateTable(Table):
    routes: list[str]
    simple_orders: list[str]


@dataclass
class Retriever:
    titles: Titles
    routes: Routes
    half_life: float

    def __call__(self, task: tuple[Users, dict[str, np.ndarray]]) -> dict[str, pa.Table]:
        users, vectors = task
        candidates = retrieve(self.routes, Batch(users, self.titles, self.half_life, vectors))
        return {"candidate_rows": candidates.to_rows(users.codes)}


def write_candidates(db: Connection, dataset: Dataset, routes: Routes, runtime: Runtime) -> CandidateTable:
    limit_cache(db, runtime, len(dataset.users.titles))
    batches, titles = dataset.batches(), dataset.titles
    stored = (
        map(stored_vectors, read_by_user(db, "user_vector_rows", batches)) if titles.spaces else repeat({})
    )
    tasks = zip(map(dataset.users.take, batches), stored, strict=False)
    retriever = Retriever(titles, routes, dataset.half_life)
    append_all(db, track(map_batches(retriever, tasks, runtime), "retrieving", len(batches)))
    names = [route.name for route in routes]
    _write_lookups(db, dataset, names)
    rows = fetch_value(db, "select count(*) from candidate_rows")
    figures = {"candidates_per_user": rows / len(dataset.users), "titles": len(titles)}
    with threadpool_limits(1, "blas"):
        for route, depth in routes.items():
            figures |= route.figures(dataset.batch(batches[0]), depth)
    return CandidateTable(rows=rows, figures=figures, routes=names, simple_orders=order_names(names))


def _write_lookups(db: Connection, dataset: Dataset, routes: list[str]) -> None:
    """Store what the codes stand for, and a view that spells them out."""
    titles, users = dataset.titles, dataset.users
    described = titles.rows.drop_columns(["item_id", "carried"])
    counts = {"viewers": titles.viewing.viewers, "region_lift": as_column(titles.viewing.region_lift.T)}
    columns = {name: described[name] for name in described.column_names} | counts | popularity_scores(titles)
    append(db, "titles", pa.table(columns))
    append(db, "listable_items", titles.offers.item_rows.select(["item_code", "item_id", "series"]))
    regions = titles.offers.regions[users.traits["audience"]]
    coded = {"user_code": users.codes, "user_id": users.id_column, "region_code": regions}
    append(db, "candidate_users", pa.table(coded))
    opinions = ", ".join(
        f"nullif({score}, 'nan') as {score}, nullif({rank}, {NOT_FOUND}) as {rank}"
        for score, rank in ((identifier(f"{name}_score"), identifier(f"{name}_rank")) for name in routes)
    )
    db.execute(f"create view candidates as {query('retrieval/candidates').format(opinions=opinions)}")
