"""What the simulated titles are, and when each may be played."""

import numpy as np

from recsys_dagster.onboarding.simulation.service import NEVER, Service, numbered
from recsys_dagster.onboarding.simulation.vocabulary import GENRES, THEMES, THEMES_A_GENRE

NICHES = 16
ANNOUNCED_DAYS_AHEAD = 10


class Titles:
    """One entry per title in every array."""

    def __init__(self, service: Service) -> None:
        random, count = service.random("titles"), service.titles
        self.ids = numbered("", random.choice(10 * count, count, replace=False), len(str(10 * count)))
        self.theme = random.integers(THEMES, size=count)
        self.genre = self.theme // THEMES_A_GENRE
        # A director keeps to one genre and makes about five titles.
        self.director = self.genre + GENRES * random.integers(max(count // (5 * GENRES), 1), size=count)
        # No card tells the niche: only other people's views reveal it.
        self.niche = random.integers(NICHES, size=count)
        self.appeal = random.lognormal(sigma=0.9, size=count)
        self.min_age = random.choice([0, 12, 15, 18], count, p=[0.65, 0.15, 0.1, 0.1])
        self.rating_is_known = random.random(count) > 0.03
        is_new = random.random(count) < 0.3
        new_release = random.integers(service.days + ANNOUNCED_DAYS_AHEAD, size=count)
        self.released = np.where(is_new, new_release, -random.integers(1, 900, count))

    def pull(self, day: int) -> np.ndarray:
        """Return how strongly each title draws viewers: a burst at release, which fades."""
        age = np.maximum(day - self.released, 0)
        return self.appeal * (1 + 8 * np.exp(-age / 7))


class Rights:
    """Every array has a row per title and a column per offer, and holds days."""

    def __init__(self, service: Service, titles: Titles) -> None:
        random, shape = service.random("rights"), (service.titles, 2)

        def sometimes(share: float, days: np.ndarray) -> np.ndarray:
            return np.where(random.random(shape) < share, days, NEVER)

        def any_day() -> np.ndarray:
            return random.integers(1, service.days + 1, shape)

        by_subscription = random.random(service.titles) < 0.85
        for_rent = ~by_subscription | (random.random(service.titles) < 0.25)
        self.starts = np.repeat(titles.released[:, None], 2, axis=1)
        offered = np.column_stack([by_subscription, for_rent])
        self.announced = np.where(offered, self.starts - ANNOUNCED_DAYS_AHEAD, NEVER)
        self.first_end = sometimes(0.3, np.maximum(self.starts, 0) + 2 * any_day())
        self.renewed = sometimes(0.4, self.first_end - random.integers(1, 10, shape))
        self.blacklisted = sometimes(0.03, any_day())
        self.withdrawn = sometimes(0.04, any_day())

    def in_catalogue(self, day: int) -> np.ndarray:
        return (self.announced <= day) & (day < self.withdrawn)

    def ends(self, day: int) -> np.ndarray:
        """Return the first day without rights, as it is known on `day`."""
        return np.where(self.renewed <= day, self.first_end + 180, self.first_end)

    def playable(self, day: int) -> np.ndarray:
        in_window = (self.starts <= day) & (day < self.ends(day))
        return self.in_catalogue(day) & in_window & (day < self.blacklisted)
