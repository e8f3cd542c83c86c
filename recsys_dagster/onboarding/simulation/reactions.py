"""How much simulated viewers like what they start, and the favourites that they come back to."""

import numpy as np
import pyarrow as pa

from recsys_dagster.onboarding.simulation.world import World

RATED_SHARE, VOTED_SHARE = 0.15, 0.4
FAVOURITES, RETURN_SHARE, FICKLENESS = 4, 0.3, 0.05


def reactions(
    world: World, viewers: np.ndarray, titles: np.ndarray, day: int, purpose: str
) -> dict[str, pa.Array]:
    """Return the columns `watched_share`, `rating` and `action`. All follow a title's quality and its fit."""
    service, count = world.service, len(viewers)
    random = service.random("reactions", purpose, day)
    quality = service.random("quality").normal(size=service.titles)
    fit = np.log(world.affinity(viewers, titles, day)).clip(-4, 0) / 2 + 0.8
    joy = 0.7 * quality[titles] + fit + random.normal(scale=0.6, size=count)
    vote = np.select([joy > 1.3, joy < -1.3], ["like", "dislike"], "play")
    return {
        "watched_share": pa.array((0.7 + 0.45 * joy).clip(0.01, 1).round(2)),
        "rating": pa.array(
            (3.5 + joy).round().clip(1, 5).astype(np.int8), mask=random.random(count) > RATED_SHARE
        ),
        "action": pa.array(np.where(random.random(count) < VOTED_SHARE, vote, "play"), pa.string()),
    }


class Habits:
    """Each viewer has a few places for favourites. An empty one takes the next title, and a full one seldom does."""

    def __init__(self, world: World) -> None:
        self.service, self.favourites = world.service, np.full((world.service.users, FAVOURITES), -1)

    def prevail(self, viewers: np.ndarray, titles: np.ndarray, day: int) -> np.ndarray:
        """Return the titles that the viewers play, having thought of these."""
        random, count = self.service.random("habits", day), len(viewers)
        places = np.minimum(random.geometric(0.45, count), FAVOURITES) - 1
        held = self.favourites[viewers, places]
        titles = np.where((held >= 0) & (random.random(count) < RETURN_SHARE), held, titles)
        self.favourites[viewers, places] = np.where(
            (held < 0) | (random.random(count) < FICKLENESS), titles, held
        )
        return titles
