"""Matrix factorisation by alternating least squares, from `implicit`."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

from recsys_dagster.dataset.timeline import Dataset
from recsys_dagster.dataset.titles import Titles, unit_rows
from recsys_dagster.dataset.users import Batch
from recsys_dagster.models.base import Settings, VectorModel


class FactorisationSettings(Settings):
    factors: int = 32
    regularisation: float = 30
    confidence: float = 10
    iterations: int = 6
    users: int = 20_000
    """The most recently active are fitted; everyone else is folded in."""
    latest: int = 100
    """Views of a history that count."""


@dataclass(frozen=True, eq=False)
class Factorisation(VectorModel):
    settings_type = FactorisationSettings
    settings: FactorisationSettings
    factors: np.ndarray
    projection: np.ndarray
    """Least squares with one shared Gram matrix places a whole batch of users by a single product."""

    @classmethod
    def fit(cls, dataset: Dataset, settings: FactorisationSettings) -> Self:
        from implicit.cpu.als import AlternatingLeastSquares

        users, factors = dataset.users, np.zeros((len(dataset.titles), settings.factors), np.float32)
        active = np.flatnonzero(users.lengths > 1)
        if len(active):
            active = np.sort(
                active[np.argsort(users.ages[users.starts[active]], kind="stable")[: settings.users]]
            )
            views = Batch(users.take(active), dataset.titles, half_life=np.inf).profile(settings.latest)
            viewed = np.unique(views.indices)
            with threadpool_limits(1, "blas"):  # importing implicit has loaded another BLAS
                model = AlternatingLeastSquares(
                    settings.factors,
                    settings.regularisation,
                    settings.confidence,
                    iterations=settings.iterations,
                    num_threads=1,
                    random_state=0,
                )
                model.fit(csr_matrix(views[:, viewed]), show_progress=False)
            factors[viewed] = model.item_factors
        gram = factors.T @ factors + settings.regularisation * np.eye(settings.factors, dtype=np.float32)
        return cls(settings, factors, np.linalg.inv(gram))

    def title_vectors(self, titles: Titles) -> np.ndarray:
        return self.factors

    def user_vectors(self, batch: Batch) -> np.ndarray:
        return batch.remembered(
            self, lambda: unit_rows(batch.profile(self.settings.latest) @ self.factors @ self.projection)
        )
