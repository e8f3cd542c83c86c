"""Why a title is in a list: the route that ranked it best, and the view that led that route to it."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from recsys_dagster.dataset.users import Batch
from recsys_dagster.retrieval.merge import NOT_FOUND, Candidates
from recsys_dagster.retrieval.routes import Route

NO_ROUTE = 255  # the row only fills the list, and gets the plain reason


def best_routes(routes: Sequence[Route], batch: Batch, listed: Candidates) -> np.ndarray:
    """Return for each row the route that ranked it best, of those whose reason is true of it."""
    best, chosen = (
        np.full(len(listed.pairs), np.iinfo(np.uint16).max),
        np.full(len(listed.pairs), NO_ROUTE, np.uint8),
    )
    for code, route in enumerate(routes):
        ranks = listed.ranks[route.name]
        wins = (ranks != NOT_FOUND) & (ranks < best) & route.can_claim(batch.titles, listed.pairs.titles)
        best[wins], chosen[wins] = ranks[wins], code
    return chosen


def find_reasons(
    routes: Sequence[Route], batch: Batch, listed: Candidates, placed_by: np.ndarray
) -> dict[str, np.ndarray]:
    """Return the coded reason of each listed row, which `reserve` spells out."""
    viewed, shared = (np.full(len(placed_by), -1, np.int32) for _ in range(2))
    for code, route in enumerate(routes):
        rows = np.flatnonzero(placed_by == code)
        evidence = len(rows) and route.explain(batch, listed.pairs.take(rows), listed.ranks[route.name][rows])
        if evidence:
            viewed[rows] = evidence.viewed
            shared[rows] = -1 if evidence.shared is None else evidence.shared
    return {"route_code": placed_by, "viewed_title": viewed, "shared_code": shared}


def reason_formats(routes: Sequence[Route]) -> pa.Table:
    """Return each route's sentence as a format for SQL."""
    sentences = {code: route.reason for code, route in enumerate(routes)} | {NO_ROUTE: Route.reason}
    formats = {
        "route_code": list(sentences),
        "route": [*(route.name for route in routes), None],
        "sentence": [_sql_format(sentence) for sentence in sentences.values()],
    }
    return pa.table(formats)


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


def _sql_format(sentence: str) -> str:
    escaped = sentence.replace("{", "{{").replace("}", "}}")
    return escaped.replace("{{viewed}}", "{0}").replace("{{shared}}", "{1}")
