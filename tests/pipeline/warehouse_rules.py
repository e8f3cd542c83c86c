"""Who may get what, worked out from a warehouse export's files with none of the product's code."""

import csv
from collections import defaultdict
from datetime import date, datetime, time, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pyarrow.parquet as pq

OFFER_ORDER = ("SVOD", "TVOD")


def read_csv(file: Path) -> list[dict]:
    with file.open(encoding="utf-8", newline="") as lines:
        return list(csv.DictReader(lines))


class WarehouseRules:
    def __init__(self, folder: Path, cutoff: date, timezone: str) -> None:
        instant = datetime.combine(cutoff + timedelta(days=1), time(), ZoneInfo(timezone))
        dumps = (folder / "item_information_table").iterdir()
        in_force = max(dump for dump in dumps if dump.name <= f"snapshot_date={cutoff}")
        self.on_offer = [
            row
            for file in in_force.iterdir()
            for row in pq.ParquetFile(file).read().to_pylist()
            if not (row["is_blacklist"] or row["is_coming_soon"])
            and (row["publish_start_at"] is None or row["publish_start_at"] <= instant)
            and (row["publish_end_at"] is None or instant < row["publish_end_at"])
        ]
        self.profiles = {row["profile_id"]: row for row in read_csv(folder / "profiles.csv")}
        self.seen = defaultdict(set)
        for file in folder.glob("unique_viewed_series/*/*.csv"):
            for row in read_csv(file):
                if row["last_viewing_date"] <= cutoff.isoformat():
                    self.seen[row["profile_id"]].add(row["series_id"])
        self.users = {*self.profiles, *self.seen}

    def allowed(self, user: str | None) -> set[tuple[str, str]]:
        """Return every (series, offer) that may stand in a user's list."""
        profile = self.profiles.get(user, {})
        age, plans = int(profile.get("age") or 0), (profile.get("offers") or OFFER_ORDER[0]).split("|")
        offers = defaultdict(list)
        for row in self.on_offer:
            old_enough = age >= (18 if row["age_rating"] is None else row["age_rating"])
            if old_enough and row["service_type"] in plans and row["series_id"] not in self.seen[user]:
                offers[row["series_id"]].append(row["service_type"])
        return {(series, min(playable, key=OFFER_ORDER.index)) for series, playable in offers.items()}
