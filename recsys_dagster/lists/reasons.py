"""Why a title is in a list: the view that raised it, if one did, or else the route that ranked it best."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa

from recsys_dagster.dataset.pairs import earlier_alike
from recsys_dagster.dataset.users import Batch
from recsys_dagster.retrieval.merge import NOT_FOUND, Candidates
from recsys_dagster.retrieval.routes import Route
from recsys_dagster.retrieval.routes.over_models import FavouritesRoute, OrderRoute

NO_ROUTE = 255  # the row only fills the list, and gets the plain reason
RAISED = 0.3  # in the ranker's score, which is about a log of odds
TIMES_NAMED = 3  # for one viewed title, in one user's rows


def find_reasons(
    routes: Sequence[Route], batch: Batch, listed: Candidates, pushes: Mapping[str, np.ndarray]
) -> dict[str, np.ndarray]:
    """Return the coded reason of each listed row, which `reserve` spells out.

    `pushes` is what each route that reads histories added to each row's score.
    """
    pairs, best = listed.pairs, _best_routes(routes, batch, listed)
    is_raised = sum(pushes.values(), np.zeros(len(pairs))) >= RAISED
    chosen, is_open = best.copy(), (best == NO_ROUTE) | is_raised
    viewed, shared = (np.full(len(pairs), -1, np.int32) for _ in range(2))

    def take(code: int, rows: np.ndarray, must_name: bool) -> None:
        evidence = routes[code].explain(batch, pairs.take(rows), listed.ranks[routes[code].name][rows])
        if evidence:
            is_named = evidence.viewed >= 0 if must_name else np.ones(len(rows), bool)
            if must_name:
                is_named &= _is_fresh(pairs.rows, viewed, rows, evidence.viewed)
            rows = rows[is_named]
            viewed[rows] = evidence.viewed[is_named]
            shared[rows] = -1 if evidence.shared is None else evidence.shared[is_named]
        chosen[rows], is_open[rows] = code, False

    for code, route in enumerate(routes):
        if not isinstance(route, OrderRoute) and not route.reads_history and (best == code).any():
            take(code, np.flatnonzero(best == code), must_name=False)
    for code, route in enumerate(routes):
        if route.reads_history:
            is_its = pushes.get(route.name, 0) > 0
            is_its = (is_its & is_raised) | ((best == NO_ROUTE) & (listed.ranks[route.name] != NOT_FOUND))
            is_its &= route.can_claim(batch.titles, pairs.titles)
            if (is_open & is_its).any():
                take(code, np.flatnonzero(is_open & is_its), must_name=True)
    return {"route_code": chosen, "viewed_title": viewed, "shared_code": shared}


def _best_routes(routes: Sequence[Route], batch: Batch, listed: Candidates) -> np.ndarray:
    """Return for each row the route that ranked it best, of those that read no history and whose reason is true."""
    best, chosen = (
        np.full(len(listed.pairs), np.iinfo(np.uint16).max),
        np.full(len(listed.pairs), NO_ROUTE, np.uint8),
    )
    for code, route in enumerate(routes):
        if not route.reads_history:
            ranks = listed.ranks[route.name]
            wins = (ranks != NOT_FOUND) & (ranks < best) & route.can_claim(batch.titles, listed.pairs.titles)
            best[wins], chosen[wins] = ranks[wins], code
        if isinstance(route, FavouritesRoute):  # whoever proposed a repeat, it is called one
            is_repeat = ~np.isnan(listed.scores[route.name])
            best[is_repeat], chosen[is_repeat] = 0, code
    return chosen


def _is_fresh(users: np.ndarray, viewed: np.ndarray, rows: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Return whether each of `rows` may name its `wanted` title, given what the rows have `viewed` so far."""
    named = np.flatnonzero(viewed >= 0)
    keys = (
        users[np.concatenate([named, rows])].astype(np.int64) << 32
        | np.concatenate([viewed[named], wanted]) + 1
    )
    return earlier_alike(keys)[len(named) :] < TIMES_NAMED


def reason_names(routes: Sequence[Route]) -> pa.Table:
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
