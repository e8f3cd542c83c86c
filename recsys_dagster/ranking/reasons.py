"""Why a title is in a list: the route that ranked it best, and the view that led that route to it."""

from collections.abc import Sequence

import numpy as np

from recsys_dagster.retrieval.merge import Candidates
from recsys_dagster.retrieval.routes import Route
from recsys_dagster.retrieval.users import Batch


def best_routes(routes: Sequence[Route], listed: Candidates) -> np.ndarray:
    # Taking one from an unsigned rank turns "not found" into the largest of all.
    return np.argmin([listed.ranks[route.name] - np.uint16(1) for route in routes], axis=0).astype(np.uint8)


def find_reasons(
    routes: Sequence[Route], batch: Batch, listed: Candidates, placed_by: np.ndarray
) -> dict[str, np.ndarray]:
    """Return the coded reason of each listed row, which `reserve` spells out."""
    viewed, shared = (np.full(len(placed_by), -1, np.int32) for _ in range(2))
    for code, route in enumerate(routes):
        rows = np.flatnonzero(placed_by == code)
        evidence = route.evidence(batch, listed.pairs.take(rows)) if len(rows) else None
        if evidence:
            viewed[rows] = evidence.viewed
            shared[rows] = -1 if evidence.shared is None else evidence.shared
    return {"route_code": placed_by, "viewed_title": viewed, "shared_code": shared}
