"""The titles known at a cutoff, as read-only arrays. A title is a series, or an item that is in none."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from recsys_dagster.dataset.hot_titles import HotTitles
from recsys_dagster.dataset.reception import Reception, Returning
from recsys_dagster.dataset.remembering import Remembering
from recsys_dagster.dataset.viewing import Viewing
from recsys_dagster.errors import UserError

TEXT = "text"
NOT_OFFERED = -1


@dataclass
class Tokens:
    """A many-valued field, such as genres or people."""

    matrix: csr_array
    """Titles by values."""
    first: np.ndarray
    """Each title's leading value, or -1."""
    names: pa.Array

    def of_relatives(self, per_title: np.ndarray) -> np.ndarray:
        """Sum a value over the other titles that have each of a title's people or genres."""
        with_own = self.matrix @ (self.matrix.T @ per_title)
        return np.maximum(with_own - per_title * np.diff(self.matrix.indptr), 0)


@dataclass
class Offers:
    """What each audience may play. Users with the same rights are one audience."""

    items: np.ndarray
    """Audiences by titles: the code of the item to offer, or NOT_OFFERED."""
    audiences: pa.Table
    """Each one's `age`, `offers` and `region`."""
    item_rows: pa.Table
    """Each item's `item_id`, `series`, `title`, `key` and `carried` columns."""
    offer_rank: np.ndarray
    """Per item."""
    days_left: np.ndarray
    """Per item."""
    allowed: np.ndarray = field(init=False)
    listable: np.ndarray = field(init=False)
    """Per title: whether any audience may play it."""
    regions: np.ndarray = field(init=False)
    """Per audience: a code for its region. 0 is the unknown one."""

    def __post_init__(self) -> None:
        self.regions = np.unique(self.audiences["region"].to_numpy(), return_inverse=True)[1]
        self.allowed = self.items != NOT_OFFERED
        self.listable = np.logical_or.reduce(self.allowed)


@dataclass
class Titles(Remembering):
    """Titles are numbered in ID order. Ages are in horizons, and NaN when unknown."""

    cutoff: date
    horizon_days: int
    rows: pa.Table
    """Each title's `series` and name, and the item that stands for it."""
    carry: tuple[str, ...]
    age: np.ndarray
    """Since it became available, or else since its first view."""
    release_age: np.ndarray
    duration: np.ndarray
    genres: Tokens
    people: Tokens
    spaces: dict[str, np.ndarray]
    """Unit vectors by the name of their space, with zeros where one is missing."""
    offers: Offers
    viewing: Viewing
    hot: HotTitles
    reception: Reception | None = None
    """With grades."""
    returning: Returning | None = None
    """With repeats."""
    typical_text: np.ndarray = field(init=False)
    """The unit mean of the text vectors of what is viewed."""
    typicality: np.ndarray = field(init=False)
    """Each title's cosine with that."""

    def __post_init__(self) -> None:
        if TEXT in self.spaces:
            # By einsum, because a BLAS product's last digits vary with its threads.
            vectors, weights = self.spaces[TEXT], self.viewing.popularity["4h"].astype(np.float32)
            self.typical_text = unit_rows(np.einsum("i,ij->j", weights, vectors)[None])[0]
            cosines = np.einsum("ij,j->i", vectors, self.typical_text)
            self.typicality = np.where(cosines != 0, cosines, np.nan)

    def __len__(self) -> int:
        return len(self.age)

    @property
    def ids(self) -> np.ndarray:
        """Each title's ID: its series, or that of its one item."""
        return self.rows["series"].to_numpy()

    def codes_of(self, ids: Sequence[str]) -> np.ndarray:
        """Return the code of the title that each ID of a series or an eligible item names, or -1."""
        wanted, items = pa.array(ids, pa.string()), self.offers.item_rows
        series = pc.coalesce(items["series"].take(pc.index_in(wanted, items["item_id"])), wanted)
        return self.codes_of_series(series)

    def codes_of_series(self, series: pa.Array) -> np.ndarray:
        return pc.index_in(series, self.rows["series"]).fill_null(-1).to_numpy()

    def carried(self, column: str) -> np.ndarray:
        """Return each title's text in a column of `[items] carry`, or None."""
        if column not in self.carry:
            raise UserError(f"A plug-in reads the column {column!r}. Add it to [items] carry.")
        return pc.list_element(self.rows["carried"], self.carry.index(column)).to_numpy()


def unit_rows(matrix: np.ndarray) -> np.ndarray:
    """Scale each row to length 1, and leave a row of zeros as it is."""
    lengths = np.sqrt(np.einsum("ij,ij->i", matrix, matrix))[:, None]
    return (matrix / np.where(lengths > 0, lengths, 1)).astype(np.float32, copy=False)
