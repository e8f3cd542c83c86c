"""Matrix factorisation by alternating least squares, from `implicit`."""

import numpy as np
from threadpoolctl import threadpool_limits

from recsys_dagster.dataset.scene import Scene
from recsys_dagster.dataset.titles import unit_rows
from recsys_dagster.dataset.users import Batch
from recsys_dagster.retrieval.routes.vectors import VectorRoute

FIT_USERS = 20_000  # the most recently active; everyone else is folded in
LATEST = 100
FACTORS, REGULARISATION, CONFIDENCE, ITERATIONS = 32, 30.0, 10.0, 6


class Factorisation(VectorRoute):
    reason = "Viewed by people with your taste"

    def fit(self, scene: Scene, audience_size: int) -> None:
        from implicit.cpu.als import AlternatingLeastSquares
        from scipy.sparse import csr_matrix

        users, factors = scene.users, np.zeros((len(scene.titles), FACTORS), np.float32)
        active = np.flatnonzero(users.lengths > 1)
        if len(active):
            active = np.sort(active[np.argsort(users.ages[users.starts[active]], kind="stable")[:FIT_USERS]])
            views = Batch(users.take(active), scene.titles, half_life=np.inf).profile(LATEST)
            viewed = np.unique(views.indices)
            with threadpool_limits(1, "blas"):  # importing implicit has loaded another BLAS
                model = AlternatingLeastSquares(
                    FACTORS, REGULARISATION, CONFIDENCE, iterations=ITERATIONS, num_threads=1, random_state=0
                )
                model.fit(csr_matrix(views[:, viewed]), show_progress=False)
            factors[viewed] = model.item_factors
        # Least squares with one shared Gram matrix places a whole batch of users by a single product.
        self.projection = np.linalg.inv(
            factors.T @ factors + REGULARISATION * np.eye(FACTORS, dtype=np.float32)
        )
        self.index(factors, scene, audience_size)

    def queries(self, batch: Batch) -> np.ndarray:
        return unit_rows(batch.profile(LATEST) @ self.vectors @ self.projection)
