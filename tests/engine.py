"""Short ways into the engine's arrays, below the assets."""

from contextlib import contextmanager

import numpy as np

from recsys_dagster.dataset.timeline import Known, Timeline
from recsys_dagster.project.ranking import Ranking
from recsys_dagster.ranking.trained import TrainedRanker
from recsys_dagster.store.reading import open_cutoff
from tests import services

ROUTES = [
    "popularity",
    "new",
    "people",
    "ease",
    "covisitation",
    "next",
    "text",
    "vectors",
    "genres",
    "factorisation",
]
DATASET_ASSETS = ["eligible_items", "user_histories"]


@contextmanager
def timeline_of(workspace, cutoff=services.CUTOFF, project=None):
    project = project or workspace.project
    assets = [name for name in workspace.store.assets(cutoff) if name in Known._fields]
    db, _ = open_cutoff(project, workspace.store, cutoff, assets)
    with db:
        yield Timeline(db, project, cutoff)


def everyone(dataset):
    return dataset.batch(dataset.users.traits["code"])


def column(db, sql):
    return [value for (value,) in db.execute(sql).fetchall()]


def per_user(pairs, values=None):
    """Return each user's titles, or other values of their pairs, as lists."""
    parts = np.split(pairs.titles if values is None else values, pairs.starts[1:-1])
    return [part.tolist() for part in parts[: pairs.user_count]]


def with_ranking(project, **settings):
    return project.model_copy(update={"ranking": Ranking(**settings)})


def ranker_of(workspace, cutoff=services.CUTOFF):
    return about(workspace, "ranker", cutoff).read_as(TrainedRanker)


def about(workspace, asset, cutoff=services.CUTOFF):
    db, tables = open_cutoff(workspace.project, workspace.store, cutoff, [asset])
    with db:
        return tables[asset]
