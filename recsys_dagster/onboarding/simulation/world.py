"""The truth behind the logs: who would like what, and who looks how far down a list."""

import numpy as np

from recsys_dagster.onboarding.simulation.service import Service
from recsys_dagster.onboarding.simulation.titles import Rights, Titles
from recsys_dagster.onboarding.simulation.viewers import Viewers

UNPLAYABLE = -1
LIFT_AT_EVEN_ODDS = 20


def examination(position: np.ndarray) -> np.ndarray:
    """Return the chance that a viewer looks at a position, counted from 1."""
    return 1 / position**0.8


class World:
    """Viewers and titles are indexes into `viewers.ids` and `titles.ids`; days count from 0.

    To choose a title, a viewer takes a shelf, which is the whole catalogue or the titles that share
    something with one they love, and draws from it in proportion to each title's pull that day.
    """

    def __init__(self, service: Service) -> None:
        self.service = service
        self.titles = titles = Titles(service)
        self.rights = Rights(service, titles)
        self.viewers = Viewers(service, titles)
        # Each is: its share of choices, the shelf of every title, and which loved title picks the shelf.
        self._shelvings = [
            (0.25, np.zeros(service.titles, int), 0),
            (0.25, titles.theme, 0),
            (0.10, titles.genre, 0),
            (0.10, titles.theme, 1),
            (0.10, titles.director, 1),
            (0.20, titles.niche, 1),
        ]

    def offer(self, viewers: np.ndarray, titles: np.ndarray, day: int) -> np.ndarray:
        """Return the index of the first offer under which each pair may be played, or UNPLAYABLE."""
        subscribed, rented = self.rights.playable(day)[titles].T
        offer = np.select([subscribed, rented & self.viewers.rents[viewers]], [0, 1], UNPLAYABLE)
        return np.where(self.viewers.age[viewers] >= self.titles.min_age[titles], offer, UNPLAYABLE)

    def affinity(self, viewers: np.ndarray, titles: np.ndarray, day: int) -> np.ndarray:
        """Return the chance that each viewer starts each title on looking at it. The arrays broadcast.

        It rises with the chance that `choose` draws the pair.
        """
        pull, chance = self._pull(day), np.zeros(())
        for share, shelf, which in self._shelvings:
            within_shelf = pull / np.bincount(shelf, pull)[shelf]
            is_theirs = shelf[titles] == shelf[self.viewers.loves[which, viewers]]
            chance = chance + share * is_theirs * within_shelf[titles]
        lift = chance * self.service.titles
        return lift / (lift + LIFT_AT_EVEN_ODDS)

    def choose(self, viewers: np.ndarray, day: int, random: np.random.Generator) -> np.ndarray:
        """Return the title that each viewer thinks of next. They may not be allowed to play it."""
        pull, chosen = self._pull(day), np.empty(len(viewers), int)
        taken = random.choice(len(self._shelvings), len(viewers), p=[share for share, *_ in self._shelvings])
        for index, (_, shelf, which) in enumerate(self._shelvings):
            order, widths = np.argsort(shelf, kind="stable"), np.bincount(shelf, pull)
            theirs = shelf[self.viewers.loves[which, viewers[taken == index]]]
            points = np.cumsum(widths)[theirs] - widths[theirs] * random.random(len(theirs))
            places = np.searchsorted(np.cumsum(pull[order]), points)
            chosen[taken == index] = order[np.minimum(places, len(order) - 1)]
        return chosen

    def respond(
        self,
        viewers: np.ndarray,
        titles: np.ndarray,
        positions: np.ndarray,
        day: int,
        random: np.random.Generator,
    ) -> np.ndarray:
        """Return which shown titles are viewed: those that are looked at, liked and playable."""
        chance = examination(positions) * self.affinity(viewers, titles, day)
        return (random.random(len(viewers)) < chance) & (self.offer(viewers, titles, day) != UNPLAYABLE)

    def _pull(self, day: int) -> np.ndarray:
        # The floor keeps a shelf with nothing playable from having no width.
        return np.maximum(self.titles.pull(day) * self._playable_somewhere(day), 1e-9)

    def _playable_somewhere(self, day: int) -> np.ndarray:
        return np.asarray(self.rights.playable(day).any(axis=1))
