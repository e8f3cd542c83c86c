"""What each shelf may hold, and in which order, before any user is known."""

from dataclasses import dataclass
from datetime import timedelta

import numpy as np
from scipy.sparse import csr_array

from recsys_dagster.dataset.pairs import Pairs, spans
from recsys_dagster.dataset.titles import Titles
from recsys_dagster.lists.conditions import meets
from recsys_dagster.packaged import query
from recsys_dagster.project import Project
from recsys_dagster.project.page import Shelf
from recsys_dagster.retrieval.neighbours import BASES
from recsys_dagster.store import Connection

DEEPEST = 2000  # of one queue
RECENT_RELEASE_DAYS = 366  # catalogues often give only the year


@dataclass(frozen=True)
class Queues:
    """Titles in order under each of some keys, such as an audience."""

    titles: Pairs

    def heads(self, keys: np.ndarray, depths: np.ndarray) -> Pairs:
        """Return for each user the first titles of their key's queue."""
        starts = self.titles.starts[keys]
        lengths = np.minimum(self.titles.starts[keys + 1] - starts, depths)
        return Pairs.of_lengths(lengths, self.titles.titles[spans(starts, lengths)])


@dataclass(frozen=True)
class Stock:
    shelf: Shelf
    first_heading: int
    """Its first code in `shelf_headings`. Its subject, such as a genre, is added to that."""
    items: np.ndarray
    """Per item: whether it meets the shelf's `where`."""
    within: np.ndarray
    """Audiences by titles: what the shelf may hold."""
    queues: Queues
    """Neighbours by title; popular titles by audience and genre; or else popular titles by audience."""


def stock_of(
    db: Connection, project: Project, titles: Titles, shelf: Shelf, fame: np.ndarray, first_heading: int
) -> Stock:
    """`db` holds the tables of the dataset that `titles` is of, the conditions, and `similar_items`."""
    items = np.ones(len(titles.offers.item_rows), bool)
    if shelf.where:
        met = f"select {meets(shelf.where)} as is_met from listable_rows order by item_code"
        items = np.asarray(db.execute(met).fetchnumpy()["is_met"], bool)
    within = np.append(items, False)[titles.offers.items] & _suits(db, project, titles, shelf)
    if shelf.kind == "because_you_viewed":
        near = f"select title_code, similar_code from neighbour_rows where basis_code != {BASES.index('popularity')}"
        sources, others = db.execute(near).fetchnumpy().values()
        return Stock(shelf, first_heading, items, within, Queues(Pairs.of(sources, others, len(titles))))
    queues: list[np.ndarray] = []
    for allowed, region in zip(within, titles.offers.regions, strict=True):
        codes = np.flatnonzero(allowed).astype(np.int32)
        order = codes[
            np.lexsort((titles.age[codes], -fame[codes] * np.exp(titles.viewing.region_lift[region, codes])))
        ]
        queues += _by_genre(titles.genres.matrix, order) if shelf.kind == "genre" else [order[:DEEPEST]]
    lengths = np.fromiter(map(len, queues), np.int64)
    queued = np.concatenate([np.zeros(0, np.int32), *queues])
    return Stock(shelf, first_heading, items, within, Queues(Pairs.of_lengths(lengths, queued)))


def _suits(db: Connection, project: Project, titles: Titles, shelf: Shelf) -> np.ndarray | bool:
    """Return of which titles, perhaps by audience, the shelf's heading is true."""
    days = shelf.days or 2 * project.horizon_days
    if shelf.kind == "popular":
        return titles.viewing.is_popular
    if shelf.kind == "new":
        is_new = titles.age * titles.horizon_days <= days
        if project.items and project.items.available_from:
            return is_new
        # A first view is all that dates it. An old film's says nothing, and in a young log all titles look new.
        is_old = titles.release_age * titles.horizon_days > days + RECENT_RELEASE_DAYS
        return is_new & ~is_old & (titles.age * titles.horizon_days > days).any()
    if shelf.kind == "leaving_soon":
        until = project.end_of(titles.cutoff + timedelta(days=days))
        audiences, codes = db.execute(query("lists/shelves/leaving"), {"until": until}).fetchnumpy().values()
        is_leaving = np.zeros_like(titles.offers.allowed)
        is_leaving[audiences, codes] = True
        return is_leaving
    return True


def _by_genre(genres: csr_array, order: np.ndarray) -> list[np.ndarray]:
    columns = genres[order].tocsc()
    return [order[places[:DEEPEST]] for places in np.split(columns.indices, columns.indptr[1:])[:-1]]
