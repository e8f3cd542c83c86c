"""A small random service with every kind of rule, and who may get what there, worked out in plain Python."""

import csv
import random
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta

import tomlkit

TODAY = datetime.now(UTC).date()
CUTOFF = TODAY - timedelta(days=1)
CUTOFF_END = datetime.combine(TODAY, time(), UTC)
REGIONS = ["US", "GB", "JP"]
RATINGS = {"G": 0, "7+": 7, "FSK 12": 12, "R15+": 15, "18": 18, "": 18}
AGES = {"6": 6, "12": 12, "15-17": 15, "25-34": 25, "": 0}


@dataclass
class Window:
    regions: list
    start: datetime | None
    end: datetime | None

    def holds(self, start, end):
        return (not self.start or self.start <= start) and (not self.end or self.end > end)

    def cells(self):
        return ["|".join(self.regions), self.start or "", self.end or ""]


class RandomService:
    def __init__(self, folder, seed):
        self.folder, self.draw = folder, random.Random(seed)
        self.rights_of = [None, "item", "show"][seed % 3]
        ids = self.draw.sample(range(1000), 60)
        self.items = {
            f"i{number}": {
                "show": f"s{place % 25}",
                "episode": (self.draw.choice([1, 2, 10]), place // 25 * 9),
                "offer": self.draw.choice(["SVOD", "SVOD", "TVOD"]),
                "status": self.draw.choice(["live"] * 8 + ["draft", ""]),
                "rows": [(window, self.draw.choice(list(RATINGS))) for window in self._windows()],
            }
            for place, number in enumerate(ids)
        }
        licensed = {"item": list(self.items), "show": [f"s{n}" for n in range(25)]}.get(self.rights_of, [])
        self.rights = {name: self._windows() + self._windows()[:1] for name in licensed[2:]}
        self.users = {
            f"u{number}": (
                self.draw.choice(list(AGES)),
                self.draw.choice(["SVOD", "SVOD|TVOD", "TVOD", ""]),
                self.draw.choice([*REGIONS, "FR", ""]),
            )
            for number in range(30)
        }
        self.views = [
            (f"u{self.draw.randrange(5, 35)}", self.draw.choice(list(self.items)), self._day(-20, 0))
            for _ in range(150)
        ] + [("u5", next(iter(self.items)), CUTOFF_END - timedelta(hours=1))]

    def _day(self, first, last):
        return CUTOFF_END + timedelta(days=self.draw.uniform(first, last)) // timedelta(
            seconds=1
        ) * timedelta(seconds=1)

    def _windows(self):
        """Rows for everywhere, for some regions, or both. A start of one second is a premiere of today."""
        named = self.draw.sample(REGIONS, self.draw.randrange(4))
        groups = [named[:2], named[2:]] if self.draw.random() < 0.5 else [[one] for one in named]
        starts = [None, None, self._day(-90, -1), CUTOFF_END + timedelta(seconds=1), self._day(3, 9)]
        ends = [None] * 4 + [self._day(5, 90), self._day(-9, -1), self._day(1.1, 1.9)]
        return [
            Window(regions, self.draw.choice(starts), self.draw.choice(ends))
            for regions in [*filter(None, groups), *[[]] * (not named or self.draw.random() < 0.4)]
        ]

    def write(self):
        def table(name, header, rows):
            with (self.folder / name).open("w", newline="") as file:
                csv.writer(file).writerows([header.split(), *rows])
            return {"path": name}

        window = {"region": "region", "available_from": "start", "available_until": "end"}
        items = [
            [name, item["show"], *item["episode"], item["offer"], item["status"], rating, *row.cells()]
            for name, item in self.items.items()
            for row, rating in item["rows"]
        ]
        project = {
            "name": "random",
            "first_cutoff": CUTOFF - timedelta(days=30),
            "list_size": 30,
            "views": table("views.csv", "user item at", self.views)
            | {"user": "user", "item": "item", "time": "at"},
            "items": table("items.csv", "item show season number offer status rating region start end", items)
            | {"key": "item", "series": "show", "episode_order": ["season", "number"], "min_age": "rating"}
            | {"offer": "offer", "offer_order": ["SVOD", "TVOD"], "eligible_if": "status = 'live'", **window},
            "users": table("users.csv", "user age offers region", [[k, *v] for k, v in self.users.items()])
            | {"key": "user", "age": "age", "offers": "offers", "region": "region"},
            "publish": {"path": "out"},
        }
        if self.rights_of:
            rows = [[name, *one.cells()] for name, windows in self.rights.items() for one in windows]
            header = f"{self.rights_of} region start end"
            project["rights"] = table("rights.csv", header, rows) | {"item": self.rights_of, **window}
        (self.folder / "project.toml").write_text(tomlkit.dumps(project))
        return self.folder / "project.toml"

    def playable(self, age, offers, region, start=CUTOFF_END, end=CUTOFF_END):
        """Return the item of each show that such a person may get."""
        first = {}
        for name, item in sorted(self.items.items(), key=lambda entry: entry[1]["episode"], reverse=True):
            rows = [row for row in item["rows"] if region in row[0].regions]
            rows = rows or [row for row in item["rows"] if not row[0].regions]
            if rows and not region:  # they may be anywhere
                rows = item["rows"]
            licences = self.rights.get(item["show"] if self.rights_of == "show" else name, [])
            if (
                rows
                and all(window.holds(start, end) and RATINGS[rating] <= age for window, rating in rows)
                and item["status"] == "live"
                and item["offer"] in (offers or ["SVOD"])
                and (
                    not self.rights_of
                    or any(one.holds(start, end) and region in (one.regions or [region]) for one in licences)
                )
            ):
                first[item["show"]] = name
        return set(first.values())

    def allowed(self, user, *period):
        age, offers, region = self.users.get(user, ("", "", ""))
        seen = {self.items[item]["show"] for viewer, item, _ in self.views if viewer == user}
        items = self.playable(AGES[age], offers and offers.split("|"), region, *period)
        return {item for item in items if self.items[item]["show"] not in seen}

    @property
    def everyone(self):
        return {*self.users, *(user for user, *_ in self.views)}
