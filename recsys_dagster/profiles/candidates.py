"""Each user's nearest items by cosine, and a random sample of the rest."""

import numpy as np
import pyarrow as pa
from threadpoolctl import threadpool_limits

from recsys_dagster.packaged import query
from recsys_dagster.profiles.readers import define_views, reader_batches, vectors_of
from recsys_dagster.project import Project
from recsys_dagster.store import Build

# Items per held-out user that are labelled although they were not retrieved, to estimate what is missed.
OUTSIDE_SAMPLE = 20


def candidate_depth(project: Project) -> int:
    return max(project.labels.candidates, project.list_size)


def write_candidates(build: Build) -> None:
    from scipy.sparse import csr_array

    from recsys_dagster.dataset.pairs import NO_TITLE
    from recsys_dagster.retrieval.nearest import Nearest

    db, depth = build.db, candidate_depth(build.project)
    define_views(build)
    db.execute(query("profiles/playable"))
    items, item_vectors = vectors_of(db, "select item_id, series, vector from coded_items order by item_code")
    playable = db.execute("from playable").fetchnumpy()
    allowed = np.zeros((build.value("select max(audience) + 1 from audiences"), len(items)), bool)
    allowed[playable["audience"], playable["item_code"]] = True
    nearest = Nearest(item_vectors, allowed, build.value("select count(*) from readers"))

    in_batch = "where user_code between $first and $last"
    for batch in reader_batches(db):
        readers, vectors = vectors_of(
            db,
            f"select user_id, audience, vector from readers join audiences using (user_code) {in_batch} "
            "order by user_code",
            batch,
        )
        views = db.execute(
            f"select user_code - $first as row, item_code from seen {in_batch}", batch
        ).fetchnumpy()
        marks = (np.ones(len(views["row"]), bool), (views["row"], views["item_code"]))
        seen = csr_array(marks, shape=(len(readers), len(items)))
        with threadpool_limits(1):  # the last digits of a product vary with threads
            found, cosines = nearest.search(vectors, readers["audience"].to_numpy(), seen, depth)
        rows, places = np.nonzero(found != NO_TITLE)
        pairs = {
            "user_code": rows + batch["first"],
            "user_id": readers["user_id"].take(rows),
            "item_id": items["item_id"].take(found[rows, places]),
            "series": items["series"].take(found[rows, places]),
            "cosine": cosines[rows, places],
            "cosine_rank": (places + 1).astype(np.int32),
        }
        build.append("candidate_pairs", pa.table(pairs))
    db.execute(
        """create view candidates as
        select * exclude (user_code) from candidate_pairs where user_id is not null"""
    )
    build.create("outside_sample", "profiles/outside_sample", size=OUTSIDE_SAMPLE)
    build.figures(mean_cosine=build.value("select avg(cosine::decimal(9, 6)) from candidates"))
