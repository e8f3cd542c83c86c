"""Who the simulated viewers are, and what they like."""

import numpy as np
import pyarrow as pa

from recsys_dagster.onboarding.simulation.service import DEVICES, OFFERS, Service, numbered
from recsys_dagster.onboarding.simulation.titles import Titles


class Viewers:
    """One entry per viewer in every array."""

    def __init__(self, service: Service, titles: Titles) -> None:
        random, count = service.random("viewers"), service.users
        self.ids = numbered("", random.choice(10 * count, count, replace=False), len(str(10 * count)) + 2)
        is_child = random.random(count) < 0.15
        self.age = np.where(is_child, random.integers(6, 18, count), random.integers(18, 80, count))
        self.rents = random.random(count) < 0.3
        self.device = random.integers(len(DEVICES), size=count)
        self.hour = np.round(random.normal(19, 3, count)).astype(int) % 24
        self.joined = np.where(random.random(count) < 0.2, random.integers(service.days, size=count), 0)
        self.activity = random.lognormal(sigma=0.8, size=count) * (random.random(count) > 0.03)
        # A taste is the theme, genre, director and niche of two titles that the viewer would love.
        self.loves = random.integers(len(titles.ids), size=(2, count))
        self._blank = service.random("profiles").random((3, count)) < 0.03

    def profiles(self) -> pa.Table:
        """Return what the service knows: some ages and plans are blank, and a few viewers have no row."""
        no_age, no_plan, no_row = self._blank
        plans = np.where(self.rents, "|".join(OFFERS), OFFERS[0])
        columns = {
            "profile_id": self.ids,
            "age": pa.array(self.age, mask=no_age),
            "offers": pa.array(plans, mask=no_plan),
        }
        return pa.table(columns).filter(pa.array(~no_row))
