"""What a feature is. One definition serves training, serving and the feature dictionary."""

from collections.abc import Callable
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


def has(role: str) -> Callable[[Project], object]:
    """Return a test that the catalogue maps a column to `role`."""
    return lambda project: project.items and getattr(project.items, role)
