"""What has just arrived, and has had no time to be viewed."""

from typing import Self

import numpy as np

from recsys_dagster.dataset.timeline import Dataset
from recsys_dagster.models.base import OrderModel, Settings


class NewTitlesSettings(Settings):
    recent_release_days: int = 366
    """Catalogues often give only the year."""


class NewTitles(OrderModel):
    """Titles under one horizon old, by their promise: early viewers, a recent release, and known people."""

    settings_type = NewTitlesSettings

    @classmethod
    def fit(cls, dataset: Dataset, settings: NewTitlesSettings) -> Self:
        titles = dataset.titles
        # Without a date of arrival, a recent release that nobody has viewed is as new as can be.
        days_out = titles.release_age * titles.horizon_days
        is_recent = (days_out >= 0) & (days_out <= settings.recent_release_days)
        age = np.where(np.isnan(titles.age) & is_recent, 0, titles.age)
        early_rate = (titles.viewing.viewers * titles.viewing.worth + 0.5) / np.sqrt(age + 0.1)
        known_people = 1 + np.log1p(titles.people.of_relatives(titles.viewing.viewers))
        promise = early_rate * known_people / (1 + np.nan_to_num(np.maximum(titles.release_age, 0)))
        is_new = age <= 1
        scores = np.where(is_new, promise, 0).astype(np.float32)
        order = np.argsort(-scores, kind="stable")[: is_new.sum()].astype(np.int32)
        regions = len(titles.viewing.region_lift)
        return cls(settings, np.tile(scores, (regions, 1)), np.tile(order, (regions, 1)))
