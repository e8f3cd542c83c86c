"""Who gets a list, with their vector, and whether their labels train the ranker or test it."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys_dagster.content.encoder import embed
from recsys_dagster.content.vectors import as_column, as_matrix
from recsys_dagster.errors import UserError
from recsys_dagster.packaged import query
from recsys_dagster.sources.as_of import define_as_of
from recsys_dagster.store import Build, Connection

BATCH_USERS = 256


def write_user_embeddings(build: Build) -> None:
    """Write `readers`, and `user_embeddings` as a view of those who have a profile."""
    db = build.db
    define_as_of(db, build.project, build.cutoff)
    define_views(build)
    rows = db.sql(
        query("profiles/readers"), params={"max_users": build.project.labels.max_users}
    ).to_arrow_table()
    described = pc.is_valid(rows["profile"]).to_numpy()
    if not described.any():
        raise UserError(
            f"No user has a profile at {build.cutoff}. Check [users] profile in {build.project.file}."
        )
    own = embed(build.project, build.store, rows["profile"].drop_null().to_pylist())
    average = own.mean(axis=0, dtype=np.float64)
    vectors = np.tile((average / np.linalg.norm(average)).astype(np.float32), (len(rows), 1))
    vectors[described] = own
    build.append("readers", rows.append_column("vector", as_column(vectors)))
    db.execute("create view user_embeddings as select user_id, vector from readers where profile is not null")

    build.about.facts["private"] = ["vector"]
    without = len(rows) - 1 - len(own)
    build.figures(users=len(rows) - 1, users_without_profile=without)
    if without:
        build.note(f"{without:,} users have no profile. They get the list of the average reader.")


def define_views(build: Build) -> None:
    """A profile project needs no viewing log. With one, viewers get lists, less what they have seen."""
    if "views" not in build.inputs:
        build.db.execute(
            "create temp table views (user_id text, item_id text, series text, viewed_at timestamptz)"
        )


def reader_batches(db: Connection) -> Iterator[dict[str, int]]:
    """Yield the `first` and `last` user_code of each batch."""
    [(count,)] = db.execute("select count(*) from readers").fetchall()
    return ({"first": first, "last": first + BATCH_USERS - 1} for first in range(0, count, BATCH_USERS))


def vectors_of(
    db: Connection, sql: str, parameters: dict[str, int] | None = None
) -> tuple[pa.Table, np.ndarray]:
    """Return a query's rows, and their `vector` column as a matrix."""
    rows = db.sql(sql, params=parameters).to_arrow_table()
    return rows, as_matrix(rows["vector"])
