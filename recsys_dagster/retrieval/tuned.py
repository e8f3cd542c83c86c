"""What tuning decides about the routes."""

from datetime import date

from pydantic import BaseModel

from recsys_dagster.store import Table


class Tuned(BaseModel):
    """Where it says nothing the default holds, and the project file overrides it."""

    depths: dict[str, int] = {}
    """At 0, a route proposes nothing, but still scores what the others propose."""
    unused: list[str] = []
    """Routes that earn nothing. They are not fitted, and their features are left out."""
    settings: dict[str, dict[str, float]] = {}


UNTUNED = Tuned()


class Tuning(Table):
    routes: Tuned = UNTUNED
    trees: int
    through: date | None = None
    """The last date of the rows that it was chosen on. None if they were too few, so that the defaults hold."""
    ndcg_by_trees: dict[int, float] = {}
    """On held-out windows. With 0 trees, the prior ranks alone."""


def tuned_routes(tuning: Tuning | None) -> Tuned:
    """Only views can tune, so a project that an LLM teaches has no tuning."""
    return tuning.routes if tuning else UNTUNED
