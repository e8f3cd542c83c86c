"""The size and dates of a simulated service."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Literal
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

OFFERS = ("SVOD", "TVOD")
DEVICES = ("tv", "phone", "laptop")
SURFACES = ("home", "genre_page")
NEVER = 10**6  # the day of something that does not happen
SECONDS_A_DAY = 86_400


@dataclass(frozen=True)
class Service:
    """Equal values give equal files. Inside the simulator, days count from 0 at `start`."""

    seed: int = 0
    users: int = 2_000
    titles: int = 600
    views: int = 60_000
    """Roughly: a view that its viewer may not play does not happen."""
    days: int = 70
    language: Literal["en", "ja"] = "en"
    start: date = date(2025, 3, 1)
    horizon_days: int = 7
    grades: bool = False
    """Whether the log says how much was watched, and has ratings, likes and dislikes."""
    repeats: bool = False
    """Whether viewers keep coming back to a few favourites."""

    @property
    def timezone(self) -> str:
        """A zone without daylight saving, so that every day is equally long."""
        return "Asia/Tokyo" if self.language == "ja" else "UTC"

    @property
    def dump_days(self) -> list[int]:
        """The warehouse is exported at the end of every week, and on the last day."""
        return sorted({*range(6, self.days, 7), self.days - 1})

    @property
    def cutoff(self) -> date:
        """A late cutoff whose window is closed, with one more window of data after it."""
        return self.date_of(max(self.days - 1 - 2 * self.horizon_days, 0))

    def date_of(self, day: int) -> date:
        return self.start + timedelta(days=day)

    def day_of(self, when: date) -> int:
        return (when - self.start).days

    def instants(self, seconds: np.ndarray, missing: np.ndarray | None = None) -> pa.Array:
        """Return timestamps for seconds since the service's first midnight."""
        origin = int(datetime.combine(self.start, time(), ZoneInfo(self.timezone)).timestamp())
        return pa.array((seconds.astype(np.int64) + origin) * 10**6, pa.timestamp("us", "UTC"), mask=missing)

    def random(self, *purpose: int | str) -> np.random.Generator:
        """Return a stream of its own for each purpose, so that none disturbs another."""
        return np.random.default_rng([self.seed, *repr(purpose).encode()])


def numbered(prefix: str, numbers: np.ndarray, digits: int) -> pa.Array:
    """Return labels such as `Actor 0042`."""
    padded = pc.utf8_lpad(pa.array(numbers).cast(pa.string()), digits, "0")
    return pc.binary_join_element_wise(prefix, padded, "")
