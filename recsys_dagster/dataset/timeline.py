"""Everything known at a cutoff. Training replays earlier cutoffs through this same code."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from recsys_dagster.content.vectors import as_matrix, load_card_vectors
from recsys_dagster.dataset.barred import last_rested_day
from recsys_dagster.dataset.eligibility import define_item_rules
from recsys_dagster.dataset.hot_titles import HotTitles
from recsys_dagster.dataset.plays import sort_out
from recsys_dagster.dataset.reception import Reception, Returning, worth_of
from recsys_dagster.dataset.title_arrays import floats, read_offers, spaces_of, tokens_of
from recsys_dagster.dataset.titles import Offers, Titles
from recsys_dagster.dataset.users import PROFILE_VECTOR, Batch, Users
from recsys_dagster.dataset.viewing import Viewing
from recsys_dagster.packaged import query
from recsys_dagster.project import Project
from recsys_dagster.store import Connection, SourceTable, Table, fetch_value

# Fixed, because matrix products vary in their last digits with their shape. Profiles have far more features.
BATCH_USERS, BATCH_PROFILES = 1000, 256


class Known(NamedTuple):
    """The assets that a Timeline reads."""

    views: SourceTable | None
    catalog: SourceTable | None
    rights: SourceTable | None
    users: SourceTable | None
    impressions: SourceTable | None
    eligible_items: Table
    item_embeddings: Table | None
    user_histories: Table
    readers: Table | None


@dataclass
class Dataset:
    """What is known at one cutoff, as read-only arrays. Every model, route and feature is a function of it."""

    cutoff: date
    half_life: float
    titles: Titles
    users: Users
    """In ID order, and last the unknown user."""
    title_of_viewed: np.ndarray
    """The title of each viewed item of the log, or -1 for one that was unknown at the cutoff."""

    def batch(self, user_codes: np.ndarray) -> Batch:
        return Batch(self.users.take(user_codes), self.titles, self.half_life)

    def batches(self) -> list[np.ndarray]:
        """Return the codes of every user, a batch at a time."""
        codes = self.users.codes
        size = BATCH_PROFILES if PROFILE_VECTOR in self.users.traits else BATCH_USERS
        return [codes[start : start + size] for start in range(0, len(codes), size)]

    def newcomers(self) -> Users:
        """Return the unknown user once for each audience."""
        audiences = np.arange(len(self.titles.offers.items), dtype=np.int32)
        users = self.users.take(np.full(len(audiences), len(self.users) - 1))
        users.traits["audience"] = audiences
        return users


class Timeline:
    """The log up to one cutoff, from which the dataset of that date or any earlier one is cut."""

    def __init__(self, db: Connection, project: Project, cutoff: date) -> None:
        """`db` has the `Known` assets attached."""
        self.db, self.project, self.cutoff = db, project, cutoff
        self.log = db.execute("from history_rows").fetchnumpy()
        listed = db.sql("select user_id, user_hash from listed_users").to_arrow_table()
        self.user_ids, self.user_hashes = listed["user_id"].combine_chunks(), listed["user_hash"].to_numpy()
        self._cards = load_card_vectors(db) if project.has_text else None

    def end_ms(self, day: date) -> int:
        return int(self.project.end_of(day).timestamp() * 1000)

    def dataset(self, cutoff: date | None = None, arrived_by: datetime | None = None) -> Dataset:
        """Return the dataset of `cutoff`, by default the newest.

        With `arrived_by`, it also offers what the catalogue announces for the time up to then.
        """
        cutoff = cutoff or self.cutoff
        db, end = self.db, self.project.end_of(cutoff)
        define_item_rules(db, self.project, cutoff, arrived_by, until=end)
        for name, parameters in (
            ("viewed_series", {"end": end}),
            ("title_rows", {"end": end, "arrived_by": arrived_by or end}),
            ("listable_rows", {"end": end, "cutoff": cutoff}),
        ):
            db.execute(f"create or replace temp table {name} as {query(f'dataset/{name}')}", parameters)
        title_of_viewed = db.execute(query("dataset/title_of_viewed")).fetchnumpy()["title_code"]
        users, rows = (
            self._users(cutoff, title_of_viewed),
            db.sql("select * exclude (vectors) from title_rows").to_arrow_table(),
        )
        titles = self._titles(cutoff, rows, read_offers(db, len(rows)), users)
        return Dataset(cutoff, self.project.retrieval.history_half_life, titles, users, title_of_viewed)

    def returning_users(self, cutoff: date) -> int:
        """Count the users who viewed something by `cutoff`, and again in its window."""
        start, end = self.end_ms(cutoff), self.end_ms(self.project.window_end(cutoff))
        users, times, count = self.log["user_code"], self.log["at_ms"], len(self.user_hashes)
        before, during = (
            np.bincount(users[is_in], minlength=count)
            for is_in in (times < start, (times >= start) & (times < end))
        )
        return int(np.count_nonzero(before * during))

    def announces(self, until: datetime) -> bool:
        """Whether any item or licence is known to begin between the end of the cutoff and `until`."""
        period = {"end": self.project.end_of(self.cutoff), "until": until}
        begins = "select count(*) from {} where available_from > $end and available_from <= $until".format
        sources = {"catalog": self.project.items, "rights": self.project.rights}
        return any(
            fetch_value(self.db, begins(name), **period) for name, section in sources.items() if section
        )

    def shown(self, user_codes: np.ndarray, start_ms: int, end_ms: int) -> dict[str, np.ndarray]:
        """Return the titles shown to some users in a period, coded as in the dataset that was cut last."""
        bounds = {"start": start_ms, "end": end_ms, "users": user_codes.tolist()}
        sql = query("dataset/window_impressions").format(
            is_view="grade > 0" if "grade" in self.log else "true"
        )
        return self.db.execute(sql, bounds).fetchnumpy()

    def _users(self, cutoff: date, title_of_viewed: np.ndarray) -> Users:
        log, end, count = self.log, self.end_ms(cutoff), len(self.user_hashes)
        known = np.flatnonzero(log["at_ms"] < end)
        users, titles = log["user_code"][known], title_of_viewed[log["viewed_code"][known]]
        if self.project.items and self.project.items.series and "grade" not in log:
            # A series counts once, from its first view under any offer: the last row, as the newest lead.
            _, from_end = np.unique((users.astype(np.int64) << 32 | titles)[::-1], return_index=True)
            first = np.sort(len(known) - 1 - from_end)
            known, users, titles = known[first], users[first], titles[first]
        ages = (end - log["at_ms"][known]).astype(np.float32) / np.float32(
            self.project.horizon_days * 86_400_000
        )
        starts = np.searchsorted(users, np.arange(count + 1, dtype=np.int32))
        viewers = Users(self._traits(cutoff), starts, titles, ages, log["device_code"][known], self.user_ids)
        if "grade" not in log:
            return viewers
        viewers.per_view["grade"], has_rested = log["grade"][known], None
        if self.project.ranking.repeats:
            has_rested = log["at_ms"][known] < self.end_ms(last_rested_day(self.project, cutoff))
        return sort_out(viewers, log["last_word"][known], has_rested)

    def _traits(self, cutoff: date) -> dict[str, np.ndarray]:
        db, count = self.db, len(self.user_ids)
        members = db.execute(
            "select user_code, audience from members join listed_users using (user_id)"
        ).fetchnumpy()
        traits: dict[str, np.ndarray] = {
            "code": np.arange(count, dtype=np.int32),
            "audience": np.zeros(count, np.int32),
        }
        traits["audience"][members["user_code"]] = members["audience"]
        traits["has_profile"] = np.isin(traits["code"], members["user_code"], kind="table")
        if self.project.impressions:
            usual = db.sql(query("dataset/usual_surfaces"), params={"cutoff": cutoff}).to_arrow_table()
            for name in ("surface", "device"):
                traits[name] = np.full(count, np.nan, np.float32)
                traits[name][usual["user_code"].to_numpy()] = floats(usual[name])
        if not self.project.learns_from_views:
            readers = db.sql("select profile is not null as described, vector from readers").to_arrow_table()
            traits |= {
                "is_described": readers["described"].to_numpy(),
                PROFILE_VECTOR: as_matrix(readers["vector"]),
            }
        return traits

    def _titles(self, cutoff: date, rows: pa.Table, offers: Offers, users: Users) -> Titles:
        items, horizon = self.project.items, np.float32(self.project.horizon_days * 86_400)
        regions = offers.regions[users.traits["audience"]]
        started, repeats = users.other("started"), self.project.ranking.repeats
        counted = users.other("plays") if repeats else started
        viewing = Viewing.count(
            counted.titles, counted.ages, counted.devices, counted.lengths, regions, len(rows)
        )
        if repeats:
            viewing.viewers = np.bincount(started.titles, minlength=len(rows))
        if self.project.is_graded:
            viewing.worth = worth_of(started, len(rows))
        return Titles(
            cutoff=cutoff,
            horizon_days=self.project.horizon_days,
            rows=rows.select(
                ["title_code", "series", "item_id", "title", "genres", "first_seen_at", "carried"]
            ),
            carry=items.carry if items else (),
            age=floats(rows["since_first_seen"]) / horizon,
            release_age=floats(rows["since_release"]) / horizon,
            duration=floats(rows["duration"]),
            genres=tokens_of(rows["genres"]),
            people=tokens_of(rows["people"]),
            spaces=spaces_of(self.db, rows, self._cards, items.vectors if items else ()),
            offers=offers,
            viewing=viewing,
            hot=HotTitles.count(started.starts, started.titles, started.ages, viewing),
            reception=Reception.count(started, len(rows)) if self.project.is_graded else None,
            returning=Returning.count(users, len(rows)) if repeats else None,
        )
