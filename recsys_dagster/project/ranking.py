"""The sections on retrieval, ranking and the machine that runs them."""

import os
from typing import Annotated, Literal

from pydantic import Field

from recsys_dagster.project.section import Section

DEFAULT_ROUTES = {
    "popularity": 30,
    "people": 20,
    "covisitation": 20,
    "next": 10,
    "ease": 20,
    "factorisation": 20,
    "starts": 20,
    "favourites": 60,
    "new": 30,
    "text": 10,
    "vectors": 10,
}
DEFAULT_FAMILIES = ("user", "item", "interaction", "retrieval", "context")


class Retrieval(Section):
    routes: dict[str, Annotated[int, Field(ge=0, le=1500)]] = {}
    """Fixes how many titles a route proposes, which tuning would choose: `{ genres = 10, text = 0 }`.
    The routes are `popularity`, `new`, `ease`, `covisitation`, `next`, `factorisation`, `people`, `text`,
    `vectors`, `genres`, `starts`, `favourites`, and your own as `"module:Class"`.
    `popularity` always proposes enough to fill a list."""
    settings: dict[str, dict[str, float]] = {}
    """Fixes settings of a route's model that tuning would choose: `{ ease = { ridge = 10, titles = 4000 } }`."""
    history_half_life: float = Field(default=4.0, gt=0)
    """The age, in horizons, at which a view weighs half as much in a user's profile. `inf` gives the plain mean."""

    def depths(self, list_size: int) -> dict[str, int]:
        """Return how many titles each route in use proposes."""
        depths = DEFAULT_ROUTES | self.routes
        depths["popularity"] = max(depths["popularity"], kept_ranks(list_size))
        return {name: depth for name, depth in depths.items() if depth}


def kept_ranks(list_size: int) -> int:
    """Return how many ranks are stored per user: the list, and a reserve that refills it at publication."""
    return list_size + max(list_size, 10)


class Ranking(Section):
    features: tuple[str, ...] = DEFAULT_FAMILIES
    """The features that the ranker sees: families, single features, and your own as `"module:name"`."""
    without: tuple[str, ...] = ()
    """Families or single features to leave out of `features`."""
    negatives: Literal["impressions", "sampled"] = "impressions"
    """With `[impressions]`, titles shown and not viewed are the preferred negatives. `sampled` ignores the log."""
    positives: Literal["all", "after_impression"] = "all"
    """`after_impression` trains only on views that follow an impression of the title."""
    trees: int | None = Field(default=None, ge=1, le=2000)
    """Fixes the number of the ranker's trees, which tuning would choose."""
    genre_lean: float = Field(default=0.5, ge=0)
    """How far a list's genres lean to those that its user views. 0 keeps the ranker's order; 2 is a strong lean."""
    discovery: float = Field(default=0.4, ge=0, le=1)
    """The last place of a list of five or more is chosen with this share of popularity's pull left out.
    It shows more of the catalogue. 0 keeps the ranker's order."""
    fatigue: int = Field(default=5, ge=0)
    """With `[impressions]`: a title that a user was shown this often in four horizons, and did not take, sinks three
    places, and three more for each further showing. 0 turns that off."""
    max_per_genre: int | None = Field(default=None, ge=1)
    """Diversity: titles past this many of one leading genre move below all others."""
    repeats: bool = False
    """Titles that a user has viewed may be listed again, and count as positives. A dislike never is."""
    max_repeat_share: float = Field(default=1, ge=0, le=1)
    """With `repeats`: titles viewed before take at most this share of a list, unless no new ones are left."""
    rest_days: int = Field(default=0, ge=0, le=3660)
    """With `repeats`: a title that the user viewed on one of this many last days is not listed."""


class Runtime(Section):
    """How much of the machine a run takes. None of it changes a result."""

    threads: int = Field(default_factory=lambda: os.cpu_count() or 1, ge=1)
    """Threads for DuckDB, XGBoost and the per-batch work. By default, one per core."""
    memory_mb: int = Field(default=2048, ge=256)
    """Memory that DuckDB may hold before it spills to disk."""
    dask_scheduler: str | None = None
    """The address of a Dask scheduler, such as `tcp://127.0.0.1:8786`, that takes the per-batch work."""
