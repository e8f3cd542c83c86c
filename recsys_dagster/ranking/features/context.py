"""Features of the offer, the day and the user's habits, all as of the cutoff."""

from functools import partial

import numpy as np

from recsys_dagster.dataset.users import Batch
from recsys_dagster.project import Project
from recsys_dagster.ranking.features.base import FROM_CATALOGUE, NO_HISTORY, Feature, has
from recsys_dagster.retrieval.merge import Candidates

context = partial(Feature, family="context")
FROM_LOGS = "From views and impressions up to the cutoff."


def views_name_device(project: Project) -> object:
    return project.views and project.views.device


def usual_device_code(batch: Batch) -> np.ndarray:
    devices, kinds = batch.users.devices, int(batch.users.devices.max(initial=0)) + 1
    counts = np.bincount(batch.history.rows * kinds + devices, batch.weights, len(batch) * kinds)
    return counts.reshape(-1, kinds).argmax(axis=1)


def usual_device(batch: Batch) -> np.ndarray:
    """The view log's code where it has one; else the impression log's, which is moved clear of those."""
    code = usual_device_code(batch)
    return np.where(code > 0, code, batch.users.traits.get("device", np.nan) + 256)


def device_lift(batch: Batch, candidates: Candidates) -> np.ndarray:
    lift, pairs = batch.titles.viewing.device_lift, candidates.pairs
    return lift[pairs.spread(np.minimum(usual_device_code(batch), len(lift) - 1)), pairs.titles]


def usual_hour(batch: Batch) -> np.ndarray:
    angles = -2 * np.pi * (batch.users.ages * batch.titles.horizon_days % 1)  # a cutoff ends at midnight
    return np.arctan2(batch.mean(np.sin(angles)), batch.mean(np.cos(angles))) / (2 * np.pi) % 1 * 24


FEATURES = [
    context(
        "offer",
        per="pair",
        compute=lambda batch, candidates: batch.titles.offers.offer_rank[candidates.items],
        meaning="The place in offer_order of the offer under which this user gets the title.",
        known=FROM_CATALOGUE,
        when=has("offer"),
    ),
    context(
        "days_left",
        per="pair",
        compute=lambda batch, candidates: batch.titles.offers.days_left[candidates.items],
        meaning="Days until that offer ends. A later renewal is not known.",
        known=FROM_CATALOGUE,
        missing="It has no end, or the oldest catalogue version is after the cutoff.",
        when=has("available_until"),
    ),
    context(
        "day_of_week",
        per="user",
        compute=lambda batch: np.full(len(batch), batch.titles.cutoff.isoweekday() % 7),
        meaning="The first day of the window, from Monday as 0. Used when the horizon is at most a week.",
        known="From the calendar.",
        when=lambda project: project.horizon_days <= 7,
    ),
    context(
        "usual_hour",
        per="user",
        compute=usual_hour,
        meaning="The circular mean of the local hours of the user's views.",
        missing=NO_HISTORY,
    ),
    context(
        "usual_device",
        per="user",
        compute=usual_device,
        meaning="A code for the device that the user views on most, or else is shown titles on most.",
        known=FROM_LOGS,
        missing="Neither log names a device for the user.",
        when=lambda project: (
            views_name_device(project) or (project.impressions and project.impressions.device)
        ),
    ),
    context(
        "usual_surface",
        per="user",
        compute=lambda batch: batch.users.traits["surface"],
        meaning="A code for the surface on which the user is shown titles most.",
        known=FROM_LOGS,
        missing="The user has no impression.",
        when=lambda project: project.impressions and project.impressions.surface,
    ),
    context(
        "device_lift",
        per="pair",
        compute=device_lift,
        meaning="Log of how much more the title is viewed on the user's usual device than on any.",
        when=views_name_device,
        linear=True,
    ),
    context(
        "region_lift",
        per="pair",
        compute=lambda batch, candidates: batch.region_lift(candidates.pairs),
        meaning="Log of how much more the title is viewed in the user's region than in any.",
        when=lambda project: project.users and project.users.region,
        linear=True,
    ),
]
