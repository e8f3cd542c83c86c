"""What simulated viewers do once they have started a title."""

import numpy as np

MINUTES_IF_REACHED, MINUTES_OTHERWISE = 40, 4
PURCHASE_RATE = 0.03


def engagement(
    starts: np.ndarray, patience: np.ndarray, random: np.random.Generator
) -> dict[str, np.ndarray]:
    """Return the figures that follow each user's starts. `patience` is their chance to reach 25%."""
    reached = random.binomial(starts, patience)
    return {
        "starts": starts,
        "reached": reached,
        "drop_offs": starts - random.binomial(reached, 0.8),
        "watch_time": random.gamma(reached, MINUTES_IF_REACHED) + MINUTES_OTHERWISE * (starts - reached),
        "purchases": random.binomial(starts, PURCHASE_RATE),
    }
