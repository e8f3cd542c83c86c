"""Make every user's page, batch by batch, and check it before it is stored."""

from collections.abc import Iterable
from datetime import date
from itertools import repeat

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from threadpoolctl import threadpool_limits

from recsys_dagster.dataset.timeline import Dataset, Timeline
from recsys_dagster.lists.checks import problems_of
from recsys_dagster.lists.conditions import define_conditions
from recsys_dagster.lists.making import ListMaker
from recsys_dagster.lists.rule_check import rule_breaks
from recsys_dagster.lists.shelves.headings import headings_of
from recsys_dagster.lists.shelves.making import PageMaker
from recsys_dagster.lists.shelves.narrowing import narrowed
from recsys_dagster.lists.shelves.rules import define_next_episodes
from recsys_dagster.lists.shelves.stock import stock_of
from recsys_dagster.packaged import query
from recsys_dagster.parallel import map_batches
from recsys_dagster.progress import track
from recsys_dagster.project import Project
from recsys_dagster.ranking.trained import TrainedRanker
from recsys_dagster.retrieval.routes import routes_of
from recsys_dagster.retrieval.simple_orders import FIRST_GUESS
from recsys_dagster.retrieval.stored_models import with_stored_models
from recsys_dagster.store import Connection, Table, append
from recsys_dagster.store.batches import append_all, limit_cache, read_by_user
from recsys_dagster.store.item_columns import AUDIENCE, shelf_columns

MOST_MARKS = 2**26  # a batch has a byte for each user and title
SHOWN = "(select user_id, item_id, kind from shelf_reserve where rank <= size and user_id is not null)"


def shelf_conditions(db: Connection, project: Project, cutoff: date) -> list[str | None]:
    """Describe the items that meet each shelf's `where`, so that a change in them builds the shelves again."""
    versions = define_conditions(db, cutoff)
    return [versions.get(shelf.where or "") for shelf in project.shelves]


def write_shelves(db: Connection, project: Project, cutoff: date, ranker: TrainedRanker) -> Table:
    dataset = Timeline(db, project, cutoff).dataset()
    limit_cache(db, project.runtime, len(dataset.users.titles))
    maker, size = _page_maker(db, project, dataset, ranker), max(MOST_MARKS // max(len(dataset.titles), 1), 1)
    named = (codes[codes < len(dataset.users) - 1] for codes in dataset.batches())
    batches = [codes[start : start + size] for codes in named for start in range(0, len(codes), size)]
    episodes: Iterable[pa.Table | None] = repeat(None)
    if any(shelf.kind == "next_episode" for shelf in project.shelves):
        define_next_episodes(db, project)
        db.execute(f"create temp table coded_episodes as {query('lists/shelves/coded_episodes')}")
        episodes = read_by_user(db, "coded_episodes", batches)
    orders = read_by_user(db, "candidate_order", batches)
    tasks = zip(map(dataset.users.take, batches), orders, episodes, strict=False)
    with threadpool_limits(1, "blas"):
        append_all(db, [maker.for_newcomers(dataset.newcomers())])
    append_all(db, track(map_batches(maker.from_stored, tasks, project.runtime), "shelving", len(batches)))
    append(db, "shelf_items", dataset.titles.offers.item_rows)
    append(db, "shelf_audiences", dataset.titles.offers.audiences)
    columns = {"columns": shelf_columns(project), "default_columns": shelf_columns(project, AUDIENCE)}
    db.execute(query("lists/shelves/spelled_out").format(**columns))

    found = db.execute(query("lists/shelves/figures")).fetchall()
    users = {shelf.name: 0 for shelf in project.shelves} | {name: count for name, count, _ in found}
    breaks = rule_breaks(
        db, project, cutoff, project.end_of(cutoff), SHOWN, None, "default_shelves", has_kinds=True
    )
    return Table(
        rows=sum(rows for *_, rows in found),
        figures={f"users with {name}": count for name, count in users.items()},
        notes=[
            f"Nobody has the shelf {name!r}: it is too thin." for name, count in users.items() if not count
        ],
        problems=problems_of(breaks),
    )


def _page_maker(db: Connection, project: Project, dataset: Dataset, ranker: TrainedRanker) -> PageMaker:
    """Also writes `shelf_headings`."""
    titles = dataset.titles
    routes = with_stored_models(db, dataset, routes_of(project, ranker.tuned), audience_size=0)
    lists = ListMaker.of(db, project, dataset, routes, ranker)
    fame, stocks, first_heading = lists.popularity[ranker.best_popularity or FIRST_GUESS], [], 0
    define_conditions(db, dataset.cutoff)
    for shelf in project.shelves:
        stocks.append(stock_of(db, project, titles, shelf, fame, first_heading))
        append(db, "shelf_headings", headings := headings_of(shelf, titles, first_heading))
        first_heading += len(headings)
    narrow = {
        stock.shelf.name: narrowed(lists, stock)
        for stock in stocks
        if stock.shelf.kind == "for_you" and stock.shelf.where
    }
    has_names = bool(project.items and project.items.title)
    is_named = pc.is_valid(titles.rows["title"]).to_numpy() if has_names else np.ones(len(titles), bool)
    viewing = titles.genres.matrix.T @ (fame + np.float32(1e-6))
    return PageMaker(lists, stocks, narrow, is_named, viewing / max(viewing.sum(), 1e-9))
