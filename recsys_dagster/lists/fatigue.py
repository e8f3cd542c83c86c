"""A title that a user keeps being shown, and does not take, sinks."""

from dataclasses import dataclass
from datetime import timedelta

import numpy as np
from scipy.sparse import csr_array

from recsys_dagster.dataset.pairs import Pairs, lookup
from recsys_dagster.dataset.timeline import Dataset
from recsys_dagster.dataset.users import Users
from recsys_dagster.packaged import query
from recsys_dagster.project import Project
from recsys_dagster.store import Connection

MEMORY = 4  # horizons
PLACES = 3  # lost for each showing, from the `fatigue`-th on
LAST_VIEWS = "select user_id, series, max(last_viewed_at) as last_viewed_at from user_histories group by all"
NO_VIEWS = "select '' as user_id, '' as series, now() as last_viewed_at where false"


@dataclass(frozen=True)
class Fatigue:
    places: csr_array
    """All users by titles: how far each sinks."""

    @classmethod
    def of(cls, db: Connection, project: Project, dataset: Dataset) -> Fatigue | None:
        """`dataset` is the last that was cut from `db`. Return None if nobody has tired of anything."""
        if not (project.impressions and (times := project.ranking.fatigue)):
            return None
        # Without repeats, a title that was viewed is in no list to sink in.
        tired = query("lists/tired_pairs").format(
            last_views=LAST_VIEWS if project.ranking.repeats else NO_VIEWS
        )
        since = dataset.cutoff - timedelta(days=MEMORY * project.horizon_days)
        users, titles, shown = db.execute(tired, {"times": times, "since": since}).fetchnumpy().values()
        places = (PLACES * (shown - times + 1)).astype(np.float32)
        matrix = csr_array((places, (users, titles)), shape=(len(dataset.users), len(dataset.titles)))
        return cls(matrix) if matrix.nnz else None

    def sink(self, users: Users, ordered: Pairs) -> np.ndarray:
        """Return an order of `ordered` in which each tired title has lost its places."""
        lost = lookup(self.places[users.codes], ordered.rows, ordered.titles)
        return ordered.best(-(ordered.places + lost + (lost > 0) / 2), len(ordered))
