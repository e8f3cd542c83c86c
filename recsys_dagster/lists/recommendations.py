"""Make every user's list, batch by batch, and check it before it is published."""

from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np
import pyarrow as pa
from threadpoolctl import threadpool_limits

from recsys_dagster.dataset.eligibility import define_item_rules
from recsys_dagster.dataset.scene import Scene, Timeline
from recsys_dagster.dataset.titles import NOT_OFFERED
from recsys_dagster.dataset.users import Batch, Users, in_batches
from recsys_dagster.lists.making import ListMaker
from recsys_dagster.lists.reasons import NO_ROUTE
from recsys_dagster.packaged import query
from recsys_dagster.parallel import map_batches
from recsys_dagster.progress import track
from recsys_dagster.project import Project
from recsys_dagster.project.ranking import kept_ranks
from recsys_dagster.ranking.features import FeatureTable, features_of
from recsys_dagster.ranking.model import Ranker
from recsys_dagster.retrieval.merge import retrieve
from recsys_dagster.retrieval.routes import Route, routes_of
from recsys_dagster.sources.as_of import premieres_until
from recsys_dagster.store import Build, Connection, Table
from recsys_dagster.store.batches import append_all, limit_cache, read_by_user
from recsys_dagster.store.item_columns import listed_columns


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
    timeline = Timeline(db, project, build.cutoff)
    scene = timeline.scene(build.cutoff)
    maker = list_maker(db, project, scene, build.inputs["ranker"])
    routes = _fitted(project, scene)
    maker.routes = list(routes)
    batches = in_batches(scene.users.traits["code"])
    tasks = zip(map(scene.users.take, batches), read_by_user(db, "candidate_rows", batches), strict=True)
    append_all(build, track(map_batches(maker, tasks, project.runtime), "ranking", len(batches)))
    db.register("newcomer_rows", _retrieve_and_rank(maker, routes, _newcomers(scene))["ranked_rows"])

    db.execute("create table ranked_users as select user_code, user_id from listed_users")
    _write_reason_formats(build, maker.routes)
    build.append("reason_names", _reason_names(maker.routes))
    spelled = partial(
        query("lists/ranked_lists").format, items="ranked_items", titles="ranked_titles", names="reason_names"
    )
    db.execute(
        query("lists/spelled_out").format(
            ranked_lists=spelled(rows="ranked_rows"),
            newcomer_lists=spelled(rows="newcomer_rows"),
            columns=listed_columns(project),
            list_size=project.list_size,
        )
    )
    if project.publish:
        db.execute("""
            create view listed_features as
            select user_id, series, listed_feature_rows.* exclude (user_code, title_code)
            from listed_feature_rows join ranked_users using (user_code) join ranked_titles using (title_code)""")
        _write_premieres(build, timeline)
    users, rows, items, short = db.execute(
        query("lists/list_figures"), {"size": project.list_size}
    ).fetchall()[0]
    build.about.facts |= {"rows": rows, "model_id": build.inputs["ranker"].about.facts["model_id"]}
    build.figures(users=users, distinct_items=items, short_lists=short)
    if short:
        build.note(f"{short:,} users have fewer than {project.list_size} unseen titles that they may play.")


def _fitted(project: Project, scene: Scene) -> dict[Route, int]:
    routes = routes_of(project)
    with threadpool_limits(1, "blas"):
        for route in routes:
            route.fit(scene, audience_size=0)
    return routes


def _newcomers(scene: Scene) -> Users:
    audiences = np.arange(len(scene.titles.offers.items), dtype=np.int32)[::-1]
    return Users.without_history(audiences, codes=-1 - audiences)


def _retrieve_and_rank(maker: ListMaker, routes: dict[Route, int], users: Users) -> dict[str, pa.Table]:
    candidates = retrieve(routes, Batch(users, maker.titles, maker.half_life))
    return maker((users, candidates.to_rows(users.traits["code"])))


def _write_premieres(build: Build, timeline: Timeline) -> None:
    """Rank, apart from the cutoff's own lists, the titles that arrive while those are being published."""
    db, project, cutoff = build.db, build.project, build.cutoff
    until = premieres_until(project, cutoff)
    db.execute("create temp table arrived as from playable")
    define_item_rules(db, project, cutoff, until, project.end_of(cutoff))
    if not build.value("select count(*) from playable anti join arrived using (audience, series)"):
        return
    scene = timeline.scene(cutoff, until)
    offers = scene.titles.offers
    arrived = db.execute(
        "select audience, title_code from arrived join title_rows using (series)"
    ).fetchnumpy()
    offers.items[arrived["audience"], arrived["title_code"]] = NOT_OFFERED
    scene.titles.offers = replace(offers)
    routes = _fitted(project, scene)
    maker = list_maker(db, project, scene, build.inputs["ranker"])
    maker = replace(maker, routes=list(routes), discovery=0, kept_ranks=project.list_size)
    everyone = chain([_newcomers(scene)], map(scene.users.take, in_batches(scene.users.traits["code"])))
    db.register("premiere_names", _reason_names(maker.routes))
    spelled = query("lists/ranked_lists").format(
        rows="premiere_rows",
        items="listable_rows",
        titles="(select title_code, coalesce(title, series) as name, series from title_rows)",
        names="premiere_names",
    )

    def in_words(tables: dict[str, pa.Table]) -> dict[str, pa.Table]:
        db.register("premiere_rows", tables["ranked_rows"])
        db.register("premiere_values", tables["listed_feature_rows"])
        return {
            "premieres": db.sql(
                f"select user_id, audience, series, rank, score, reason, reason_series from ({spelled})"
            ).to_arrow_table(),
            "premiere_features": db.sql(query("lists/premiere_features")).to_arrow_table(),
        }

    ranked = map_batches(partial(_retrieve_and_rank, maker, routes), everyone, project.runtime)
    append_all(build, map(in_words, ranked))


def _write_reason_formats(build: Build, routes: list[Route]) -> None:
    """Store each route's sentence as a format for SQL."""
    sentences = {code: route.reason for code, route in enumerate(routes)} | {NO_ROUTE: Route.reason}
    formats = {
        "route_code": list(sentences),
        "route": [*(route.name for route in routes), None],
        "sentence": [_sql_format(sentence) for sentence in sentences.values()],
    }
    build.append("reason_formats", pa.table(formats))


def _reason_names(routes: list[Route]) -> pa.Table:
    """Return the people and genres that the routes' codes stand for."""
    return pa.concat_tables(
        pa.table(
            {
                "route_code": pa.repeat(code, len(route.shared_names)),
                "shared_code": pa.array(range(len(route.shared_names)), pa.int32()),
                "shared_name": route.shared_names,
            }
        )
        for code, route in enumerate(routes)
    )


def _sql_format(sentence: str) -> str:
    escaped = sentence.replace("{", "{{").replace("}", "}}")
    return escaped.replace("{{viewed}}", "{0}").replace("{{shared}}", "{1}")
