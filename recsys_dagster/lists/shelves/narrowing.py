"""Retrieve and rank again inside a shelf's `where`, for users who have too few such candidates."""

from copy import copy
from dataclasses import replace

import numpy as np

from recsys_dagster.dataset.pairs import Pairs
from recsys_dagster.dataset.titles import NOT_OFFERED
from recsys_dagster.dataset.users import Batch
from recsys_dagster.lists.making import ListMaker
from recsys_dagster.lists.shelves.stock import Stock
from recsys_dagster.retrieval.merge import retrieve
from recsys_dagster.retrieval.routes import Route
from recsys_dagster.retrieval.routes.over_models import ModelRoute


def narrowed(maker: ListMaker, stock: Stock) -> ListMaker:
    """Return a maker with the same models and ranker, to which only the shelf's titles are offered."""
    titles = copy(maker.titles)
    titles.offers = replace(titles.offers, items=np.where(stock.within, titles.offers.items, NOT_OFFERED))

    def within(route: Route) -> Route:
        if isinstance(route := copy(route), ModelRoute):
            route.use(route.model, titles, audience_size=0)
        return route

    routes = {within(route): min(depth, stock.shelf.size) for route, depth in maker.routes.items()}
    return replace(
        maker,
        titles=titles,
        routes=routes,
        genre_lean=0,
        discovery=0,
        max_per_genre=None,
        list_size=stock.shelf.size,
    )


def ranked_anew(maker: ListMaker, batch: Batch, wanting: np.ndarray) -> Pairs:
    """Return the ranked candidates of some users of a batch."""
    chosen = np.flatnonzero(wanting).astype(np.int32)
    some = Batch(batch.users.take(chosen), maker.titles, maker.half_life)
    candidates = retrieve(maker.routes, some)
    best = (
        candidates.pairs.take(maker.rank(some, candidates).order)
        if len(candidates.pairs)
        else candidates.pairs
    )
    return Pairs.of(chosen[best.rows], best.titles, len(batch))
