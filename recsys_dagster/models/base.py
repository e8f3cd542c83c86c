"""The interface of a model."""

import io
from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import BaseModel, ConfigDict
from scipy.sparse import csr_array

from recsys_dagster.dataset.pairs import Pairs
from recsys_dagster.dataset.similarity import dot_products
from recsys_dagster.dataset.timeline import Dataset
from recsys_dagster.dataset.titles import Titles
from recsys_dagster.dataset.users import Batch

SPARSE_PARTS = ("data", "indices", "indptr", "shape")


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


@dataclass(frozen=True)
class Evidence:
    """What a reason names, for each pair: -1 where there is nothing to name."""

    viewed: np.ndarray
    """A title of the user's history."""
    shared: np.ndarray | None = None
    """A genre or person that the two titles share."""


@dataclass(frozen=True, eq=False)
class Model(ABC):
    """Its settings, and then arrays over the titles of the dataset that it was fitted to."""

    settings_type: ClassVar[type[Settings]] = Settings
    settings: Any

    @classmethod
    @abstractmethod
    def fit(cls, dataset: Dataset, settings: Any) -> Self: ...

    @abstractmethod
    def score(self, batch: Batch, pairs: Pairs) -> np.ndarray:
        """Return how well each title suits its user: more is better, and NaN is no opinion."""

    def evidence(self, batch: Batch, pairs: Pairs) -> Evidence | None:
        """Return what in each user's history speaks most for the title, if the model looks at histories."""
        return None

    def nearness(self, batch: Batch, pairs: Pairs) -> np.ndarray | None:
        """Return how near each title is to its user's history, from 0 to 1: by default, whether there is evidence."""
        evidence = self.evidence(batch, pairs)
        return None if evidence is None else (evidence.viewed >= 0).astype(np.float32)

    def save(self) -> bytes:
        """Return NumPy's archive of plain arrays, which runs no code when it is loaded."""
        arrays: dict[str, Any] = {"settings": self.settings.model_dump_json()}
        for name in (field.name for field in fields(self)[1:]):
            value = getattr(self, name)
            is_sparse = isinstance(value, csr_array)
            arrays |= (
                {f"{name}.{part}": getattr(value, part) for part in SPARSE_PARTS}
                if is_sparse
                else {name: value}
            )
        np.savez(saved := io.BytesIO(), allow_pickle=False, **arrays)
        return saved.getvalue()

    @classmethod
    def load(cls, saved: bytes) -> Self:
        arrays = np.load(io.BytesIO(saved))

        def array(name: str) -> np.ndarray | csr_array:
            if name in arrays:
                return arrays[name]
            *parts, shape = (arrays[f"{name}.{part}"] for part in SPARSE_PARTS)
            return csr_array(tuple(parts), tuple(shape))

        settings = cls.settings_type.model_validate_json(arrays["settings"].item())
        return cls(settings, *(array(field.name) for field in fields(cls)[1:]))


@dataclass(frozen=True, eq=False)
class OrderModel(Model):
    """One order for everyone in a region."""

    scores: np.ndarray
    """Regions by titles."""
    order: np.ndarray
    """For each region, the titles that it can vouch for, best first."""

    def score(self, batch: Batch, pairs: Pairs) -> np.ndarray:
        return self.scores[pairs.spread(batch.region), pairs.titles]


class LinkModel(Model):
    """Titles are reached through links from those of the history."""

    @abstractmethod
    def follow_links(self, batch: Batch) -> csr_array:
        """Return users by titles: how strongly each is reached."""

    def reached(self, batch: Batch) -> csr_array:
        # There and back puts each row in order, in a third of the time that sorting takes.
        return batch.remembered(self, lambda: self.follow_links(batch).tocsc().tocsr())


@dataclass(frozen=True, eq=False)
class HeadModel(Model):
    """It proposes from a few thousand titles, the head, and scores all of those at once."""

    head: np.ndarray

    @abstractmethod
    def head_scores(self, batch: Batch) -> np.ndarray:
        """Return users by the head. A title is proposed only if its score is above zero."""


class VectorModel(Model):
    """Users and titles have vectors, or zeros for want of one, and a score is their inner product."""

    @abstractmethod
    def title_vectors(self, titles: Titles) -> np.ndarray: ...

    @abstractmethod
    def user_vectors(self, batch: Batch) -> np.ndarray: ...

    def score(self, batch: Batch, pairs: Pairs) -> np.ndarray:
        queries = self.user_vectors(batch)
        products = dot_products(self.title_vectors(batch.titles), pairs, lambda rows: queries[rows, None])[
            :, 0
        ]
        return np.where(
            pairs.spread(np.asarray(queries.any(axis=1))) & self.has_vector(batch.titles)[pairs.titles],
            products,
            np.nan,
        )

    def has_vector(self, titles: Titles) -> np.ndarray:
        return titles.remembered(self, lambda: np.asarray(self.title_vectors(titles).any(axis=1)))
