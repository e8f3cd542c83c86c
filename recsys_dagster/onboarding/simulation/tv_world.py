"""A world whose titles are shows and films, licensed region by region and rated with codes."""

import numpy as np

from recsys_dagster.onboarding.simulation.service import NEVER, Service, numbered
from recsys_dagster.onboarding.simulation.world import UNPLAYABLE, World

REGIONS = {"US": 0.45, "GB": 0.25, "DE": 0.2, "BR": 0.1}  # with each one's share of viewers
LEAST_AGE = {"G": 0, "TV-Y": 0, "TV-Y7": 7, "PG-13": 13, "TV-14": 14, "R": 17, "TV-MA": 17}
PROFILE_LIMITS = ("TV-Y7", "PG-13", "TV-14", "TV-MA")
LOCAL_HITS, LOCAL_SHARE = 10, 0.2


class Licences:
    """`starts` and `ends` hold days, with a row per title and a column per region."""

    def __init__(self, service: Service, released: np.ndarray) -> None:
        random, shape = service.random("licences"), (service.titles, len(REGIONS))
        delays = (random.random(shape) < 0.15) * random.integers(2 * service.days, size=shape)
        starts = np.where(delays > 0, np.maximum(released[:, None], 0) + delays, released[:, None])
        ends = np.maximum(starts, 0) + random.integers(1, 2 * service.days + 1, shape)
        ends = np.where(random.random(shape) < 0.3, ends, NEVER)
        self.everywhere = random.random(service.titles) < 0.4
        starts_if_local = np.where(random.random(shape) < 0.6, starts, NEVER)
        self.starts = np.where(self.everywhere[:, None], starts[:, :1], starts_if_local)
        self.ends = np.where(self.everywhere[:, None], ends[:, :1], ends)

    def hold(self, day: int) -> np.ndarray:
        return (self.starts <= day) & (day < self.ends)


class Episodes:
    """One entry per episode or film, in the order of titles, seasons and episodes."""

    def __init__(self, service: Service, is_film: np.ndarray) -> None:
        random = service.random("episodes")
        a_season = np.where(is_film, 1, random.choice([3, 6, 12], service.titles, p=[0.5, 0.4, 0.1]))
        self.of_each_title = a_season * np.where(is_film, 1, random.integers(1, 4, service.titles))
        self.first_of_title = np.cumsum(self.of_each_title) - self.of_each_title
        self.title = np.repeat(np.arange(service.titles), self.of_each_title)
        count = len(self.title)
        place = np.arange(count) - self.first_of_title[self.title]
        self.season, self.number = place // a_season[self.title] + 1, place % a_season[self.title] + 1
        self.ids = numbered("v", random.choice(10 * count, count, replace=False), len(str(10 * count)))
        self.is_active = random.random(count) > 0.04


class TvWorld(World):
    """`offer` and `choose` are about titles. Which episode is played follows from what came before."""

    def __init__(self, service: Service) -> None:
        super().__init__(service)
        random, count = service.random("tv"), service.titles
        self.is_film = random.random(count) < 0.4
        self.episodes = Episodes(service, self.is_film)
        self.licences = Licences(service, self.titles.released)
        film_ratings = random.choice(["G", "PG-13", "R"], count)
        show_ratings = random.choice(["TV-Y", "TV-Y7", "TV-14", "TV-MA"], count)
        self.rating = np.where(self.is_film, film_ratings, show_ratings)
        self._least_age = np.array([LEAST_AGE[code] for code in self.rating])
        self.region = random.choice(len(REGIONS), service.users, p=list(REGIONS.values()))
        limits = np.digitize(self.viewers.age, [LEAST_AGE[code] for code in PROFILE_LIMITS[1:]])
        self.highest_rating = np.array(PROFILE_LIMITS)[limits]
        self._age_limit = np.array([LEAST_AGE[code] for code in PROFILE_LIMITS])[limits]
        self._local_hits = random.integers(count, size=(len(REGIONS), LOCAL_HITS))

    def offer(self, viewers: np.ndarray, titles: np.ndarray, day: int) -> np.ndarray:
        licensed = self.licences.hold(day)[titles, self.region[viewers]]
        return np.where(licensed & (self._age_limit[viewers] >= self._least_age[titles]), 0, UNPLAYABLE)

    def choose(self, viewers: np.ndarray, day: int, random: np.random.Generator) -> np.ndarray:
        hits = self._local_hits[self.region[viewers], random.integers(LOCAL_HITS, size=len(viewers))]
        return np.where(random.random(len(viewers)) < LOCAL_SHARE, hits, super().choose(viewers, day, random))

    def _playable_somewhere(self, day: int) -> np.ndarray:
        return np.asarray(self.licences.hold(day).any(axis=1))
