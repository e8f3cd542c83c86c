"""Each user's vector in each space, stored for retrieval and for people to read."""

import numpy as np
import pyarrow as pa

from recsys_dagster.content.vectors import as_column, as_matrix
from recsys_dagster.dataset.timeline import Dataset
from recsys_dagster.dataset.titles import TEXT
from recsys_dagster.packaged import query
from recsys_dagster.parallel import on_threads
from recsys_dagster.progress import track
from recsys_dagster.project import Project
from recsys_dagster.store import Check, Connection, Table, fetch_value, identifier
from recsys_dagster.store.batches import append_all

UNIT_VECTORS = Check("unit_vectors", "Every vector has length 1.")


def has_vectors(project: Project) -> bool:
    return project.has_text or bool(project.items and project.items.vectors)


def write_user_vectors(db: Connection, dataset: Dataset, threads: int) -> Table:
    spaces, batches = list(dataset.titles.spaces), dataset.batches()

    def vectors_of(codes: np.ndarray) -> dict[str, pa.Table]:
        batch = dataset.batch(codes)
        columns = {space: as_column(batch.user_vectors(space)) for space in spaces}
        return {"user_vector_rows": pa.table({"user_code": codes, **columns})}

    append_all(db, track(on_threads(vectors_of, batches, threads), "users", len(batches)))
    # Zeros stand for a missing vector in the stored rows, and null in the view.
    names = {identifier(space): "vector" if space == TEXT else space for space in spaces}
    squares = {column: f"array_inner_product({column}, {column})" for column in names}
    columns = (
        f"if({squares[one]} > 0, {one}::float[], null) as {identifier(name)}" for one, name in names.items()
    )
    present = " or ".join(f"{square} > 0" for square in squares.values())
    db.execute(query("retrieval/user_embeddings").format(columns=", ".join(columns), present=present))
    off = " or ".join(f"not ({square} = 0 or abs({square} - 1) < 1e-3)" for square in squares.values())
    wrong = fetch_value(db, f"select count(*) from user_vector_rows where {off}")
    rows = fetch_value(
        db, f"select count(*) from user_vector_rows join vector_users using (user_code) where {present}"
    )
    return Table(
        rows=rows,
        private=list(names.values()),
        figures={"users_with_vector": rows},
        problems={UNIT_VECTORS.name: f"{wrong:,} vectors do not have length 1" if wrong else None},
    )


def stored_vectors(rows: pa.Table) -> dict[str, np.ndarray]:
    """Return a batch's rows of `user_vector_rows` as a matrix per space."""
    return {space: as_matrix(rows[space]) for space in rows.column_names[1:]}
