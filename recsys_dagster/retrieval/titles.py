"""The titles known at a cutoff, as read-only arrays. A title is a series, or an item that is in none."""

from dataclasses import dataclass, field
from datetime import date

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

TEXT = "text"
NOT_OFFERED = -1
# Half-lives of popularity, in horizons. The best one differs a thousandfold between services.
SCALES = {"h/256": 1 / 256, "h/64": 1 / 64, "h/16": 1 / 16, "h/4": 1 / 4, "h": 1.0, "4h": 4.0}


@dataclass
class Tokens:
    """A many-valued field, such as genres or people."""

    matrix: csr_array
    """Titles by values."""
    first: np.ndarray
    """Each title's leading value, or -1."""
    names: pa.Array


@dataclass
class Offers:
    """What each audience may play. Users with the same rights are one audience."""

    items: np.ndarray
    """Audiences by titles: the code of the item to offer, or NOT_OFFERED."""
    offer_rank: np.ndarray
    """Per item."""
    days_left: np.ndarray
    """Per item."""
    allowed: np.ndarray = field(init=False)

    def __post_init__(self) -> None:
        self.allowed = self.items != NOT_OFFERED


@dataclass
class Titles:
    """Titles are numbered in ID order. Ages are in horizons, and NaN when unknown."""

    cutoff: date
    horizon_days: int
    age: np.ndarray
    """Since it became available, or else since its first view."""
    first_view_age: np.ndarray
    release_age: np.ndarray
    duration: np.ndarray
    genres: Tokens
    people: Tokens
    spaces: dict[str, np.ndarray]
    """Unit vectors by the name of their space, with zeros where one is missing."""
    offers: Offers
    viewers: np.ndarray
    popularity: dict[str, np.ndarray]
    """Decayed counts of first views, by scale."""

    def __len__(self) -> int:
        return len(self.age)

    def popularity_score(self, scale: str) -> np.ndarray:
        """Return popularity at one scale, with all-time viewers to order titles that it leaves level."""
        return (self.popularity[scale] + 1e-9 * self.viewers).astype(np.float32)


def decayed_counts(titles: np.ndarray, ages: np.ndarray, title_count: int) -> dict[str, np.ndarray]:
    """Count views at every scale, each weighing half as much per half-life of its age."""
    counts = {}
    for name, half_life in reversed(SCALES.items()):
        matters = ages < 30 * half_life  # older views weigh under a billionth
        if not matters.all():
            titles, ages = titles[matters], ages[matters]
        counts[name] = np.bincount(titles, np.exp2(ages / np.float32(-half_life)), title_count)
    return {name: counts[name] for name in SCALES}


def unit_rows(matrix: np.ndarray) -> np.ndarray:
    """Scale each row to length 1, and leave a row of zeros as it is."""
    lengths = np.sqrt(np.einsum("ij,ij->i", matrix, matrix))[:, None]
    return (matrix / np.where(lengths > 0, lengths, 1)).astype(np.float32, copy=False)
