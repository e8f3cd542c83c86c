"""One batch of pages while they are filled. No title is twice on a page, not even in a shelf's reserve."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from recsys_dagster.dataset.pairs import NO_TITLE, Pairs
from recsys_dagster.dataset.users import Batch
from recsys_dagster.project.page import Shelf

BARRED, TAKEN = np.uint8(1), np.uint8(2)
RESERVE = 5  # ranks below a shelf, which refill it at publication
Source = Callable[[np.ndarray], Pairs]
"""Given who still wants titles, returns titles that they may play, best first and none twice."""


@dataclass
class Slot:
    """One shelf of each user."""

    shelf: Shelf
    sources: Sequence[Source]
    is_wanted: np.ndarray
    subjects: np.ndarray
    """Per user: the title or genre that the heading names."""
    avoids: np.uint8 = BARRED | TAKEN
    titles: np.ndarray = field(init=False)

    def __post_init__(self) -> None:
        self.titles = np.full((len(self.is_wanted), self.shelf.size + RESERVE), NO_TITLE, np.int32)


class Layout:
    def __init__(self, batch: Batch) -> None:
        self.marks = np.zeros((len(batch), len(batch.titles)), np.uint8)
        past = Pairs.of_matrix(batch.seen)
        barred = past.take(~batch.may_get(past))
        self.marks[barred.rows, barred.titles] = BARRED
        self.marked = barred.lengths
        """Per user: how many titles a source may have to pass over."""
        self.slots: list[Slot] = []

    def add(self, slot: Slot) -> np.ndarray:
        """Fill a shelf, and return who has it. The titles of one that is too thin stay free."""
        counts = self._fill(slot, slot.shelf.size)
        slot.is_wanted = counts >= slot.shelf.fewest
        thin = Pairs.of_padded(np.where(slot.is_wanted[:, None], NO_TITLE, slot.titles))
        self.marks[thin.rows, thin.titles] &= ~TAKEN
        slot.titles[~slot.is_wanted] = NO_TITLE
        if slot.is_wanted.any():
            self.slots.append(slot)
        return slot.is_wanted

    def add_reserves(self) -> None:
        for slot in self.slots:
            self._fill(slot, slot.titles.shape[1])

    def _fill(self, slot: Slot, size: int) -> np.ndarray:
        counts = (slot.titles != NO_TITLE).sum(axis=1)
        for source in slot.sources:
            lacking = (size - counts) * slot.is_wanted
            if not lacking.any():
                break
            pairs = source(lacking > 0)
            pairs = pairs.take(self.marks[pairs.rows, pairs.titles] & slot.avoids == 0)
            pairs = pairs.take(pairs.places < pairs.spread(lacking))
            slot.titles[pairs.rows, pairs.spread(counts) + pairs.places] = pairs.titles
            self.marks[pairs.rows, pairs.titles] |= TAKEN
            counts, self.marked = counts + pairs.lengths, self.marked + pairs.lengths
        return counts
