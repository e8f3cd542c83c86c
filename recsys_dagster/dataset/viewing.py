"""What the log says of each title at a cutoff."""

from dataclasses import dataclass

import numpy as np

# Half-lives of popularity, in horizons. The best one differs a thousandfold between services.
SCALES = {"h/256": 1 / 256, "h/64": 1 / 64, "h/16": 1 / 16, "h/4": 1 / 4, "h": 1.0, "4h": 4.0}
DEVICE_SCALE = "h/16"


@dataclass
class Viewing:
    """One value per title. A user who started it counts once, whatever the grade, or with repeats once a day."""

    viewers: np.ndarray
    popularity: dict[str, np.ndarray]
    """Decayed counts, by scale."""
    mean_age: np.ndarray
    """Of its views, in horizons."""
    viewer_activity: np.ndarray
    """The log history length of its recent viewers, less that of all recent viewers."""
    device_lift: np.ndarray
    """Devices by titles: the log of its recent views on a device, over those expected by chance."""

    region_lift: np.ndarray
    """Regions by titles: the same for the users of a region. The unknown region's is 0."""
    worth: np.ndarray
    """With grades, its mean gain for a start over that of all titles, which is steadier than the last hours' gains."""

    @classmethod
    def count(
        cls,
        titles: np.ndarray,
        ages: np.ndarray,
        devices: np.ndarray,
        lengths: np.ndarray,
        regions: np.ndarray,
        size: int,
    ) -> Viewing:
        """The arrays hold one value per view, a user's together; `lengths` and `regions` one per user."""
        titles = titles.astype(np.intp)  # which bincount would otherwise do on every call
        viewers = np.bincount(titles, minlength=size)
        mean_age = np.bincount(titles, ages, size) / np.where(viewers > 0, viewers, np.nan)
        activity = np.repeat(np.log(np.maximum(lengths, 1), dtype=np.float32), lengths)

        region_lift = np.zeros((regions.max() + 1, size), np.float32)
        if regions.any():
            lifts = _lift(titles, np.repeat(regions, lengths), np.exp2(-ages), size)
            region_lift[1 : len(lifts) - 1] = lifts[1:-1]
        popularity = {}
        for scale, half_life in reversed(SCALES.items()):
            matters = ages < 20 * half_life  # older views weigh under a millionth
            if not matters.all():
                titles, ages, devices, activity = (
                    titles[matters],
                    ages[matters],
                    devices[matters],
                    activity[matters],
                )
            weights = np.exp2(ages / np.float32(-half_life))
            counts = popularity[scale] = np.bincount(titles, weights, size).astype(float)
            if scale == "h":
                totals = np.bincount(titles, weights * activity, size)
                viewer_activity = (totals - counts * totals.sum() / (counts.sum() + 1e-9)) / (counts + 1)
            if scale == DEVICE_SCALE:
                device_lift = _lift(titles, devices, weights, size)
        return cls(
            viewers,
            {scale: popularity[scale] for scale in SCALES},
            mean_age,
            viewer_activity,
            device_lift,
            region_lift,
            np.ones(size),
        )

    @property
    def is_popular(self) -> np.ndarray:
        """Whether each title has been viewed enough, and lately enough, to be called that."""
        return self.popularity["4h"] * self.worth >= 1

    def score(self, scale: str) -> np.ndarray:
        """Return popularity at one scale, with all-time viewers to order the titles that it leaves level."""
        return ((self.popularity[scale] + 1e-9 * self.viewers) * self.worth).astype(np.float32)


def _lift(titles: np.ndarray, groups: np.ndarray, weights: np.ndarray, size: int) -> np.ndarray:
    """The last row is all zeros, and stands for any group without a recent view."""
    rows = int(groups.max(initial=0)) + 2
    counts = np.bincount(groups.astype(np.intp) * size + titles, weights, rows * size).reshape(rows, size)
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / (counts.sum() + 1e-9)
    return np.log((counts + 5) / (expected + 5)).astype(np.float32)
