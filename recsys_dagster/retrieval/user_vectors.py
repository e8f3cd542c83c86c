"""Each user's vector in each space: the decayed mean of their history."""

import numpy as np
import pyarrow as pa

from recsys_dagster.content.vectors import as_column, as_matrix
from recsys_dagster.dataset.scene import Timeline
from recsys_dagster.dataset.titles import TEXT
from recsys_dagster.dataset.users import in_batches
from recsys_dagster.parallel import on_threads
from recsys_dagster.progress import track
from recsys_dagster.project import Project
from recsys_dagster.store import Build, Check, identifier
from recsys_dagster.store.batches import append_all


def has_vectors(project: Project) -> bool:
    return project.has_text or bool(project.items and project.items.vectors)


def write_user_vectors(build: Build) -> None:
    scene = Timeline(build.db, build.project, build.cutoff).scene(build.cutoff)
    spaces = list(scene.titles.spaces)

    def vectors_of(codes: np.ndarray) -> dict[str, pa.Table]:
        batch = scene.batch(codes)
        columns = {space: as_column(batch.user_vectors(space)) for space in spaces}
        return {"user_vector_rows": pa.table({"user_code": codes, **columns})}

    batches = in_batches(scene.users.traits["code"])
    append_all(
        build, track(on_threads(vectors_of, batches, build.project.runtime.threads), "users", len(batches))
    )

    # Zeros stand for a missing vector in the stored rows, and null in the view.
    names = {identifier(space): "vector" if space == TEXT else identifier(space) for space in spaces}
    present = {column: f"array_inner_product({column}, {column}) > 0" for column in names}
    columns = ", ".join(
        f"if({present[column]}, {column}::float[], null) as {name}" for column, name in names.items()
    )
    build.db.execute(f"""
        create table vector_users as select user_code, user_id from listed_users;
        create view user_embeddings as
        select user_id, {columns} from user_vector_rows join vector_users using (user_code)
        where {" or ".join(present.values())}""")
    build.about.facts |= {"spaces": spaces, "private": list(names.values())}
    build.about.facts["rows"] = build.value(
        f"select count(*) from user_vector_rows where {' or '.join(present.values())}"
    )
    build.figures(users_with_vector=build.about.facts["rows"])


def stored_vectors(rows: pa.Table) -> dict[str, np.ndarray]:
    """Return a batch's rows of `user_vector_rows` as a matrix per space."""
    return {space: as_matrix(rows[space]) for space in rows.column_names[1:]}


def _lengths_off(build: Build) -> str | None:
    squares = (
        f"array_inner_product({column}, {column})" for column in map(identifier, build.about.facts["spaces"])
    )
    off = " or ".join(f"not ({square} = 0 or abs({square} - 1) < 1e-3)" for square in squares)
    count = build.value(f"select count(*) from user_vector_rows where {off}")
    return f"{count:,} vectors do not have length 1" if count else None


UNIT_VECTORS = Check("unit_vectors", "Every vector has length 1.", _lengths_off)
