from dataclasses import dataclass
from datetime import date, datetime, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from recsys_dagster.dataset.timeline import Dataset
from recsys_dagster.project import Project
from recsys_dagster.retrieval.routes import built_in
from tests import engine, services

CUTOFF = date(2025, 3, 28)
PROJECT = """
name = "toy"
first_cutoff = 2025-01-01
horizon_days = 7
[views]
path = "views.parquet"
user = "user"
item = "item"
time = "at"
[items]
path = "items.parquet"
key = "item"
genre = "genre"
people = ["people"]
vectors = ["mood"]
available_from = "since"
exclude_if = ["banned"]
"""
# Title: genre, people, mood, days since it arrived.
ITEMS = {
    "alien": ("scifi", "Weaver|Scott", None, 300),
    "aliens": ("scifi", "Cameron", None, 300),
    "amelie": ("romance", "Tautou", None, 300),
    "banned": ("scifi", "Weaver", [0.8, 0.6], 1),
    "casablanca": ("romance", "Bogart", None, 300),
    "fresh": ("drama", "Nobody", None, 1),
    "gladiator": ("epic", "Scott|Crowe", None, 300),
    "hit": ("comedy", "Star", None, 300),
    "mood_seen": ("mood", "A", [8.0, 6.0], 300),
    "mood_same": ("mood", "B", [0.8, 0.6], 300),
    "mood_near": ("mood", "C", [0.0, 1.0], 300),
    "mood_unlike": ("mood", "D", [-0.6, 0.8], 300),
    "unreleased": ("scifi", "Weaver", [0.8, 0.6], -3),
}
# User: each title with the days since it was viewed.
HISTORIES = {
    "ripley": {"alien": 0},
    "romantic": {"amelie": 0},
    "moody": {"mood_seen": 0},
    "changed": {"mood_near": 28, "mood_unlike": 0},
    **{f"scifi_fan_{n}": {"alien": 3, "aliens": 2, "banned": 0} for n in range(30)},
    **{f"romance_fan_{n}": {"amelie": 3, "casablanca": 2} for n in range(30)},
    **{f"passer_by_{n}": {"hit": 0} for n in range(90)},
}


@dataclass
class Toy:
    project: Project
    dataset: Dataset
    users: list[str]
    titles: list[str]

    def batch(self, user):
        return self.dataset.batch(np.array([self.users.index(user)]))

    def search(self, kind, user):
        (route,) = built_in(self.project)[kind]
        route.fit(self.dataset, 1)
        return route, route.search(self.batch(user), len(self.titles))

    def names(self, codes):
        return [self.titles[code] for code in codes]


@pytest.fixture(scope="session")
def toy(tmp_path_factory):
    """A dataset small enough that each route's answer is plain to see."""
    folder, noon = tmp_path_factory.mktemp("toy"), datetime(2025, 3, 28, 12)
    items = [
        {"item": item, "genre": genre, "people": people, "mood": mood, "since": noon - timedelta(days)}
        | {"banned": item == "banned"}
        for item, (genre, people, mood, days) in ITEMS.items()
    ]
    views = [
        {"user": user, "item": item, "at": noon - timedelta(days)}
        for user, history in HISTORIES.items()
        for item, days in history.items()
    ]
    pq.write_table(pa.Table.from_pylist(items), folder / "items.parquet")
    pq.write_table(pa.Table.from_pylist(views), folder / "views.parquet")
    (folder / "project.toml").write_text(PROJECT)
    workspace = services.build(folder / "project.toml", CUTOFF, up_to=engine.DATASET_ASSETS)
    with engine.timeline_of(workspace, CUTOFF) as timeline:
        dataset = timeline.dataset(CUTOFF)
        users = engine.column(timeline.db, "select user_id from listed_users")
        return Toy(
            workspace.project, dataset, users, engine.column(timeline.db, "select series from title_rows")
        )
