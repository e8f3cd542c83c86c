"""The subsets of positives that are scored apart."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from recsys_dagster.evaluation.positives import Positives
from recsys_dagster.packaged import query
from recsys_dagster.sources.grades import GRADE_NAMES, LIKED, LOVED, VIEWED
from recsys_dagster.store import (
    Connection,
)

HISTORY_STEPS = (1, 3, 10, 50)
AGE_STEPS = (1, 4, 16)  # in horizons
MOST_GENRES = 20


def slices(db: Connection, positives: Positives, horizon_days: int) -> Iterator[tuple[str, np.ndarray]]:
    """Yield each slice's name, `kind:label`, and a mask of its positives."""
    length, age = positives.history_length, positives.age_days
    yield "history:none", length == 0
    for low, high in pairwise(HISTORY_STEPS):
        yield f"history:{low} to {high - 1}", (low <= length) & (length < high)
    yield f"history:{HISTORY_STEPS[-1]} or more", length >= HISTORY_STEPS[-1]

    scored, days = length > 0, [step * horizon_days for step in AGE_STEPS]
    if positives.is_repeat.any():
        yield "repeats:viewed before", scored & positives.is_repeat
        yield "repeats:new to the user", scored & ~positives.is_repeat
    if (positives.grade > 1).any():
        for grade in (VIEWED, LIKED, LOVED):
            yield f"grade:{grade}, {GRADE_NAMES[grade]}", scored & (positives.grade == grade)
    yield "newness:not yet out or viewed", scored & (age < 0)
    for low, high in pairwise([0, *days]):
        yield f"newness:{low} to {high} day{'s' * (high > 1)}", scored & (low <= age) & (age < high)
    yield f"newness:{days[-1]} days or more", scored & (age >= days[-1])

    genres = db.execute(query("evaluation/genre_slices"), {"most": MOST_GENRES}).fetchnumpy()
    for genre, members in zip(genres["genre"], genres["positives"], strict=True):
        yield f"genre:{genre}", np.isin(np.arange(len(length)), members)
