"""Everything known at a cutoff. Training replays earlier cutoffs through this same code."""

from dataclasses import dataclass
from datetime import date, datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from recsys_dagster.content.vectors import load_card_vectors
from recsys_dagster.dataset.eligibility import define_item_rules
from recsys_dagster.dataset.hot_titles import HotTitles
from recsys_dagster.dataset.pairs import starts_of
from recsys_dagster.dataset.titles import (
    NOT_OFFERED,
    TEXT,
    Offers,
    Titles,
    Tokens,
    unit_rows,
)
from recsys_dagster.dataset.users import Batch, Users
from recsys_dagster.dataset.viewing import Viewing
from recsys_dagster.packaged import query
from recsys_dagster.project import Project
from recsys_dagster.store import Connection

# What `Timeline` reads: declare these on any asset that uses it.
SCENE_INPUTS = [
    "views",
    "catalog",
    "rights",
    "users",
    "impressions",
    "eligible_items",
    "item_embeddings",
    "user_histories",
]
SCENE_SETTINGS = ["views", "items", "rights", "users", "impressions", "retrieval"]


@dataclass
class Scene:
    cutoff: date
    half_life: float
    titles: Titles
    users: Users
    title_of_viewed: np.ndarray
    """The title of each viewed item of the log, or -1 for one that was unknown at the cutoff."""

    def batch(self, user_codes: np.ndarray) -> Batch:
        return Batch(self.users.take(user_codes), self.titles, self.half_life)


class Timeline:
    """The log up to one cutoff, from which the scene at that date or any earlier one is cut."""

    def __init__(self, db: Connection, project: Project, cutoff: date) -> None:
        self.db, self.project, self.cutoff = db, project, cutoff
        self.log = db.execute("from history_rows").fetchnumpy()
        self.user_hashes = db.execute("select user_hash from listed_users").fetchnumpy()["user_hash"]
        self._cards = load_card_vectors(db) if project.has_text else None

    def end_ms(self, day: date) -> int:
        return int(self.project.end_of(day).timestamp() * 1000)

    def scene(self, cutoff: date, arrived_by: datetime | None = None) -> Scene:
        """Return the scene at `cutoff`, and leave its `title_rows` and `listable_rows` readable in SQL.

        With `arrived_by`, it offers what the catalogue announces for the time up to then, too.
        """
        self._define_titles(cutoff, arrived_by or self.project.end_of(cutoff))
        title_of_viewed = self._title_of_viewed()
        users = self._users(cutoff, title_of_viewed)
        return Scene(
            cutoff,
            self.project.retrieval.history_half_life,
            self._titles(cutoff, users),
            users,
            title_of_viewed,
        )

    def _define_titles(self, cutoff: date, arrived_by: datetime) -> None:
        db, end = self.db, self.project.end_of(cutoff)
        define_item_rules(db, self.project, cutoff, arrived_by, until=end)
        for name, parameters in (
            ("viewed_series", {"end": end}),
            ("title_rows", {"end": end, "arrived_by": arrived_by}),
            ("listable_rows", {"end": end, "cutoff": cutoff}),
        ):
            db.execute(f"create or replace temp table {name} as {query(f'dataset/{name}')}", parameters)

    def _title_of_viewed(self) -> np.ndarray:
        return self.db.execute(query("dataset/title_of_viewed")).fetchnumpy()["title_code"]

    def _users(self, cutoff: date, title_of_viewed: np.ndarray) -> Users:
        log, end, count = self.log, self.end_ms(cutoff), len(self.user_hashes)
        known = np.flatnonzero(log["at_ms"] < end)
        users, titles = log["user_code"][known], title_of_viewed[log["viewed_code"][known]]
        if self.project.items and self.project.items.series:
            # A series counts once, from its first view under any offer: the last row, as the newest lead.
            _, from_end = np.unique((users.astype(np.int64) << 32 | titles)[::-1], return_index=True)
            first = np.sort(len(known) - 1 - from_end)
            known, users, titles = known[first], users[first], titles[first]
        ages = (end - log["at_ms"][known]).astype(np.float32) / np.float32(
            self.project.horizon_days * 86_400_000
        )
        starts = np.searchsorted(users, np.arange(count + 1, dtype=np.int32))
        return Users(self._traits(cutoff), starts, titles, ages, log["device_code"][known])

    def _traits(self, cutoff: date) -> dict[str, np.ndarray]:
        count = len(self.user_hashes)
        traits = {"code": np.arange(count, dtype=np.int32), "audience": np.zeros(count, np.int32)}
        traits["has_profile"] = np.zeros(count, bool)
        profiles = self.db.execute(
            "select user_code as code, audience from members join listed_users using (user_id)"
        ).fetchnumpy()
        traits["audience"][profiles["code"]], traits["has_profile"][profiles["code"]] = (
            profiles["audience"],
            True,
        )
        if self.project.impressions:
            usual = self.db.sql(query("dataset/usual_surfaces"), params={"cutoff": cutoff}).to_arrow_table()
            for name in ("surface", "device"):
                traits[name] = np.full(count, np.nan, np.float32)
                traits[name][usual["user_code"].to_numpy()] = _floats(usual[name])
        return traits

    def _titles(self, cutoff: date, users: Users) -> Titles:
        rows = self.db.sql("select * exclude (series, title, first_seen_at) from title_rows").to_arrow_table()
        count, horizon = len(rows), np.float32(self.project.horizon_days * 86_400)
        offers = self._offers(count)
        regions = offers.regions[users.traits["audience"]]
        viewing = Viewing.count(users.titles, users.ages, users.devices, users.lengths, regions, count)
        return Titles(
            cutoff=cutoff,
            horizon_days=self.project.horizon_days,
            age=_floats(rows["since_first_seen"]) / horizon,
            release_age=_floats(rows["since_release"]) / horizon,
            duration=_floats(rows["duration"]),
            genres=_tokens(rows["genres"]),
            people=_tokens(rows["people"]),
            spaces=self._spaces(rows),
            offers=offers,
            viewing=viewing,
            hot=HotTitles.count(users.starts, users.titles, users.ages, viewing),
        )

    def _spaces(self, rows: pa.Table) -> dict[str, np.ndarray]:
        spaces = {}
        if self._cards:
            hashes, vectors = self._cards
            found = pc.index_in(rows["row_hash"], hashes)
            spaces[TEXT] = _scattered(found.is_valid(), vectors[found.drop_null().to_numpy()])
        for place, name in enumerate(self.project.items.vectors if self.project.items else (), 1):
            column = self.db.sql(f"select vectors[{place}] from title_rows").to_arrow_table()[0]
            width = pc.max(pc.list_value_length(column)).as_py() or 1
            whole = pc.equal(pc.list_value_length(column), width).fill_null(False)
            values = pc.list_flatten(column.filter(whole)).to_numpy().reshape(-1, width)
            spaces[name] = _scattered(whole, unit_rows(values))
        return spaces

    def _offers(self, title_count: int) -> Offers:
        offered = self.db.execute(query("dataset/offered_items")).fetchnumpy()
        coded = "select dense_rank() over (order by region) - 1 as region from audiences order by audience"
        regions = self.db.execute(coded).fetchnumpy()["region"]
        items = np.full((len(regions), title_count), NOT_OFFERED, np.int32)
        items[offered["audience"], offered["title_code"]] = offered["item_code"]
        terms = self.db.sql("select offer_rank, days_left from listable_rows").to_arrow_table()
        return Offers(items, regions, _floats(terms["offer_rank"]), _floats(terms["days_left"]))


def _floats(column: pa.ChunkedArray) -> np.ndarray:
    return column.to_numpy().astype(np.float32)  # null becomes NaN


def _scattered(present: pa.ChunkedArray, vectors: np.ndarray) -> np.ndarray:
    matrix = np.zeros((len(present), vectors.shape[1]), np.float32)
    matrix[present.to_numpy()] = vectors
    return matrix


def _tokens(lists: pa.ChunkedArray) -> Tokens:
    values = pc.list_flatten(lists)
    names = values.unique().sort()
    starts = starts_of(pc.list_value_length(lists).to_numpy()).astype(np.int32)
    codes = pc.index_in(values, names).to_numpy()
    first = np.where(np.diff(starts) > 0, np.append(codes, -1)[starts[:-1]], -1)
    matrix = csr_array(
        (np.ones(len(codes), np.float32), codes.copy(), starts), shape=(len(lists), len(names))
    )
    matrix.sum_duplicates()
    matrix.data[:] = 1
    return Tokens(matrix, first, names)
