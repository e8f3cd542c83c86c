"""Make every user's list, batch by batch, and check it before it is published."""

import pyarrow as pa
from threadpoolctl import threadpool_limits

from recsys_dagster.dataset.scene import Scene, Timeline
from recsys_dagster.dataset.users import in_batches
from recsys_dagster.lists.making import ListMaker
from recsys_dagster.lists.reasons import NO_ROUTE
from recsys_dagster.packaged import query
from recsys_dagster.parallel import map_batches
from recsys_dagster.progress import track
from recsys_dagster.project import Project
from recsys_dagster.project.ranking import kept_ranks
from recsys_dagster.ranking.features import FeatureTable, features_of
from recsys_dagster.ranking.model import Ranker
from recsys_dagster.retrieval.routes import Route, routes_of
from recsys_dagster.store import Build, Connection, Table
from recsys_dagster.store.batches import append_all, limit_cache, read_by_user
from recsys_dagster.store.key_columns import key_columns


def list_maker(db: Connection, project: Project, scene: Scene, ranker: Table) -> ListMaker:
    facts = ranker.about.facts
    return ListMaker(
        titles=scene.titles,
        half_life=scene.half_life,
        routes=list(routes_of(project)),
        features=FeatureTable(features_of(project), scene.titles),
        ranker=Ranker.read(db) if facts["trained"] else None,
        served=facts["gate"]["served"],
        best_popularity=facts["best_popularity"],
        discovery=project.ranking.discovery,
        max_per_genre=project.ranking.max_per_genre,
        list_size=project.list_size,
        kept_ranks=kept_ranks(project.list_size),
        keeps_features=project.publish is not None,
    )


def write_recommendations(build: Build) -> None:
    db, project = build.db, build.project
    limit_cache(build)
    scene = Timeline(db, project, build.cutoff).scene(build.cutoff)
    maker = list_maker(db, project, scene, build.inputs["ranker"])
    with threadpool_limits(1, "blas"):
        for route in maker.routes:
            if "{viewed}" in route.reason:  # only these look up evidence
                route.fit(scene, audience_size=0)

    batches = in_batches(scene.users.traits["code"])
    tasks = zip(map(scene.users.take, batches), read_by_user(db, "candidate_rows", batches), strict=True)
    append_all(build, track(map_batches(maker, tasks, project.runtime), "ranking", len(batches)))
    _write_reason_texts(build, maker.routes)
    _write_views(build)

    users, rows, items, short = db.execute(
        query("lists/list_figures"), {"size": project.list_size}
    ).fetchall()[0]
    build.about.facts |= {"rows": rows, "model_id": build.inputs["ranker"].about.facts["model_id"]}
    build.figures(users=users, distinct_items=items, short_lists=short)
    if short:
        build.note(f"{short:,} users have fewer than {project.list_size} unseen titles that they may play.")


def _write_reason_texts(build: Build, routes: list[Route]) -> None:
    """Store each route's sentence as a format for SQL, and the names that its codes stand for."""
    sentences = {code: route.reason for code, route in enumerate(routes)} | {NO_ROUTE: Route.reason}
    formats = {
        "route_code": list(sentences),
        "route": [*(route.name for route in routes), None],
        "sentence": [_sql_format(sentence) for sentence in sentences.values()],
    }
    build.append("reason_formats", pa.table(formats))
    for code, route in enumerate(routes):
        names = route.shared_names
        build.append(
            "reason_names",
            pa.table(
                {
                    "route_code": pa.repeat(code, len(names)),
                    "shared_code": pa.array(range(len(names)), pa.int32()),
                    "shared_name": names,
                }
            ),
        )


def _sql_format(sentence: str) -> str:
    escaped = sentence.replace("{", "{{").replace("}", "}}")
    return escaped.replace("{{viewed}}", "{0}").replace("{{shared}}", "{1}")


def _write_views(build: Build) -> None:
    """Spell the coded rows out. The file keeps its own copy of the names, so that it can be read alone."""
    project = build.project
    build.db.execute(f"""
        create table ranked_users as select user_code, user_id from listed_users;
        create table ranked_items as from listable_items;
        create table ranked_titles as select title_code, coalesce(title, series) as name, series from titles;
        create view ranked_lists as {query("lists/ranked_lists")};
        create view reserve as select * exclude (key) from ranked_lists where user_id is not null;
        create view recommendations as
        select user_id, item_id, {key_columns(project)} rank, score, reason from ranked_lists
        where user_id is not null and rank <= {project.list_size};
        create table default_list as
        select item_id, series, rank, score, reason from ranked_lists where user_id is null order by rank""")
    if project.publish:
        build.db.execute("""
            create view listed_features as
            select user_id, series, listed_feature_rows.* exclude (user_code, title_code)
            from listed_feature_rows join ranked_users using (user_code) join ranked_titles using (title_code)""")
