"""Users as their profiles describe them, for a project that an LLM teaches."""

from datetime import date

import numpy as np
import pyarrow.compute as pc

from recsys_dagster.content.encoder import embed
from recsys_dagster.content.vectors import as_column
from recsys_dagster.errors import UserError
from recsys_dagster.packaged import query
from recsys_dagster.project import Project
from recsys_dagster.sources.as_of import define_as_of
from recsys_dagster.store import Connection, Store, Table, append


def write_readers(db: Connection, project: Project, store: Store, cutoff: date) -> Table:
    define_as_of(db, project, cutoff)
    rows = db.sql(query("dataset/readers"), params={"max_users": project.labels.max_users}).to_arrow_table()
    described = pc.is_valid(rows["profile"]).to_numpy()
    if not described.any():
        raise UserError(f"No user has a profile at {cutoff}. Check [users] profile in {project.file}.")
    own = embed(project, store, rows["profile"].drop_null().to_pylist())
    average = own.mean(axis=0, dtype=np.float64)
    vectors = np.tile((average / np.linalg.norm(average)).astype(np.float32), (len(rows), 1))
    vectors[described] = own
    append(db, "readers", rows.append_column("vector", as_column(vectors)))
    without = len(rows) - 1 - len(own)
    return Table(
        private=["age", "offers", "region", "profile", "vector"],
        figures={"users": len(rows) - 1, "users_without_profile": without},
        notes=[f"{without:,} users have no profile. They get the list of the average reader."]
        * bool(without),
    )
