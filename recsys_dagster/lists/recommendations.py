"""Make every user's list, batch by batch, and check it before it is stored."""

from datetime import date
from functools import partial

from recsys_dagster.dataset.timeline import Timeline
from recsys_dagster.lists.checks import list_problems
from recsys_dagster.lists.making import ListMaker
from recsys_dagster.lists.premieres import write_premieres
from recsys_dagster.lists.sentences import reason_formats
from recsys_dagster.packaged import query
from recsys_dagster.parallel import map_batches
from recsys_dagster.progress import track
from recsys_dagster.project import Project
from recsys_dagster.ranking.trained import TrainedRanker
from recsys_dagster.retrieval.routes import routes_of
from recsys_dagster.retrieval.stored_models import with_stored_models
from recsys_dagster.store import Connection, Table, append
from recsys_dagster.store.batches import append_all, limit_cache, read_by_user
from recsys_dagster.store.item_columns import listed_columns


def write_recommendations(db: Connection, project: Project, cutoff: date, ranker: TrainedRanker) -> Table:
    timeline = Timeline(db, project, cutoff)
    dataset = timeline.dataset()
    limit_cache(db, project.runtime, len(dataset.users.titles))
    routes = with_stored_models(db, dataset, routes_of(project, ranker.tuned), audience_size=0)
    maker, batches = ListMaker.of(db, project, dataset, routes, ranker), dataset.batches()
    tasks = zip(map(dataset.users.take, batches), read_by_user(db, "candidate_rows", batches), strict=True)
    append_all(db, track(map_batches(maker.from_stored, tasks, project.runtime), "ranking", len(batches)))
    db.register("newcomer_rows", maker.from_scratch(dataset.newcomers())["ranked_rows"])
    _spell_out(db, project, maker)
    if project.publish:
        features = query("lists/features").format(rows="listed_feature_rows", codes="ranked")
        db.execute(f"create view listed_features as {features}")
        write_premieres(timeline, dataset, ranker)
    [(users, rows, items, short)] = db.execute(
        query("lists/list_figures"), {"size": project.list_size}
    ).fetchall()
    return Table(
        rows=rows,
        figures={"users": users, "distinct_items": items, "short_lists": short},
        notes=[f"{short:,} users have fewer than {project.list_size} unseen titles that they may play."]
        * bool(short),
        problems=list_problems(db, project, cutoff),
    )


def _spell_out(db: Connection, project: Project, maker: ListMaker) -> None:
    """The file keeps its own copy of what the codes stand for, so that it can be read alone."""
    append(db, "reason_formats", reason_formats(project, list(maker.routes)))
    for name, rows in maker.code_tables().items():
        append(db, f"ranked_{name}", rows)
    append(db, "default_audiences", maker.titles.offers.audiences)
    in_words = partial(query("lists/ranked_lists").format, codes="ranked")
    db.execute(
        query("lists/spelled_out").format(
            ranked_lists=in_words(rows="ranked_rows", audience="null"),
            newcomer_lists=in_words(rows="newcomer_rows", audience="audience"),
            columns=listed_columns(project),
            list_size=project.list_size,
        )
    )
