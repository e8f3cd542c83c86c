"""Retrieve for every user, batch by batch, and store the merged candidates."""

from dataclasses import dataclass
from itertools import repeat

import numpy as np
import pyarrow as pa
from threadpoolctl import threadpool_limits

from recsys_dagster.content.vectors import as_column
from recsys_dagster.dataset.scene import Scene, Timeline
from recsys_dagster.dataset.titles import Titles
from recsys_dagster.dataset.users import Batch, Users, in_batches
from recsys_dagster.parallel import map_batches
from recsys_dagster.progress import track
from recsys_dagster.ranking.simple_orders import order_names, popularity_scores
from recsys_dagster.retrieval.merge import NOT_FOUND, retrieve
from recsys_dagster.retrieval.routes import Route, routes_of
from recsys_dagster.retrieval.user_vectors import stored_vectors
from recsys_dagster.store import Build, Check, identifier
from recsys_dagster.store.batches import append_all, limit_cache, read_by_user


@dataclass
class Retriever:
    titles: Titles
    routes: dict[Route, int]
    half_life: float

    def __call__(self, task: tuple[Users, dict[str, np.ndarray]]) -> dict[str, pa.Table]:
        users, vectors = task
        candidates = retrieve(self.routes, Batch(users, self.titles, self.half_life, vectors))
        return {"candidate_rows": candidates.to_rows(users.traits["code"])}


def write_candidates(build: Build) -> None:
    db, project = build.db, build.project
    limit_cache(build)
    scene = Timeline(db, project, build.cutoff).scene(build.cutoff)
    batches, routes = in_batches(scene.users.traits["code"]), routes_of(project)
    with threadpool_limits(1, "blas"):
        for route, depth in routes.items():
            route.fit(scene, len(scene.users))
            build.figures(**route.figures(scene.batch(batches[0]), depth))

    vectors = (
        repeat({})
        if "user_embeddings" not in build.inputs
        else map(stored_vectors, read_by_user(db, "user_vector_rows", batches))
    )
    tasks = zip(map(scene.users.take, batches), vectors, strict=False)
    retriever = Retriever(scene.titles, routes, scene.half_life)
    append_all(build, track(map_batches(retriever, tasks, project.runtime), "retrieving", len(batches)))

    names = [route.name for route in routes]
    _write_lookups(build, scene, names)
    rows = build.value("select count(*) from candidate_rows")
    build.about.facts |= {"routes": names, "simple_orders": order_names(names), "rows": rows}
    build.figures(candidates_per_user=rows / len(scene.users), titles=len(scene.titles))


def _write_lookups(build: Build, scene: Scene, routes: list[str]) -> None:
    """Store what the codes stand for, and a view that spells them out."""
    titles, traits = scene.titles, scene.users.traits
    build.db.register(
        "user_regions_coded",
        pa.table({"user_code": traits["code"], "region_code": titles.offers.regions[traits["audience"]]}),
    )
    counts = pa.table(
        {
            "title_code": np.arange(len(titles), dtype=np.int32),
            "viewers": titles.viewing.viewers,
            "region_lift": as_column(titles.viewing.region_lift.T),
            **popularity_scores(titles),
        }
    )
    build.db.register("title_counts", counts)
    opinions = ", ".join(
        f"nullif({score}, 'nan') as {score}, nullif({rank}, {NOT_FOUND}) as {rank}"
        for score, rank in ((identifier(f"{name}_score"), identifier(f"{name}_rank")) for name in routes)
    )
    build.db.execute(f"""
        create table titles as
        select title_code, series, title, genres, first_seen_at, title_counts.* exclude (title_code)
        from title_rows join title_counts using (title_code) order by title_code;
        create table listable_items as select item_code, item_id, series from listable_rows;
        create table candidate_users as
        select user_code, user_id, region_code from listed_users join user_regions_coded using (user_code)
        order by user_code;
        create view candidates as
        select user_id, item_id, series, {opinions}
        from candidate_rows join candidate_users using (user_code) join listable_items using (item_code)
        where user_id is not null""")


def _repeats(build: Build) -> str | None:
    # Rows are stored in key order, so a repeat would follow its twin; no hash table is needed.
    count = build.value("""
        select count(*)
        from (select user_code::bigint << 24 | title_code as key, lag(key) over () as before from candidate_rows)
        where key <= before""")
    return f"{count:,} rows repeat or are out of order" if count else None


UNIQUE_KEYS = Check("unique_keys", "One row per user and title.", _repeats)
