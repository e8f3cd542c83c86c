"""What a feature is. One definition serves training, serving and the feature dictionary."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from recsys_dagster.project import Project

FROM_VIEWS = "From views up to the cutoff."
FROM_CATALOGUE = "From the catalogue version in force at the cutoff."
FROM_BOTH = "From views up to the cutoff and the catalogue version then in force."
NEVER = "Never missing."
NO_HISTORY = "The user has no history."


@dataclass(frozen=True)
class Feature:
    name: str
    family: str
    per: Literal["title", "user", "pair"]
    compute: Callable[..., np.ndarray]
    """Takes the Titles, a Batch, or a Batch and its Candidates, as `per` says. NaN means missing."""
    meaning: str
    known: str = FROM_VIEWS
    missing: str = NEVER
    when: Callable[[Project], object] = lambda project: True
    """Whether a project has what it needs."""
    linear: bool = False
    """Whether the linear prior reads it. That wants a value on a log-like scale."""
    default: bool = True
    """False where validation found no gain for its cost: it is then used only when named."""
    route: str | None = None
    """The route whose evidence it weighs. It goes when tuning drops that route."""


@dataclass(frozen=True)
class Roles:
    """The names of the features that parts of the ranker treat alike."""

    linear: Sequence[str]
    impersonal: Sequence[str] = ()
    """They say how a title fares with everyone."""
    trends: Sequence[str] = ()
    """Those of them that follow from its views so far."""


def has(role: str) -> Callable[[Project], object]:
    """Return a test that the catalogue maps a column to `role`."""
    return lambda project: project.items and getattr(project.items, role)


def log_age(ages: np.ndarray, floor: float) -> np.ndarray:
    """Return the log of ages in horizons. Those under `floor` count as much the same."""
    return np.log(np.maximum(ages, 0) + np.float32(floor))
