"""XGBoost's `rank:ndcg` on plain arrays. The trees learn a correction to a prior score."""

import shutil
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from xgboost import Booster

PARAMETERS: dict[str, Any] = {
    "objective": "rank:ndcg",
    "lambdarank_pair_method": "topk",
    "lambdarank_num_pair_per_sample": 10,
    "tree_method": "hist",
    "max_bin": 64,
    "max_depth": 4,
    "learning_rate": 0.1,
    "min_child_weight": 5,
    "base_score": 0,
    "seed": 0,
    "disable_default_eval_metric": True,
}
BINNING_ROWS = 20_000  # finding the bins' edges from every row would take longer than training


@dataclass(frozen=True)
class Trees:
    """A trained model. It can be pickled, and several threads can score with it at once."""

    booster: Booster

    @classmethod
    def fit(
        cls,
        features: np.ndarray,
        labels: np.ndarray,
        group_sizes: np.ndarray,
        prior: np.ndarray,
        *,
        rounds: int,
        threads: int,
        group_weights: np.ndarray | None = None,
        **parameters: Any,
    ) -> Trees:
        """Learn from rows in group order. `parameters` override XGBoost's."""
        import xgboost

        on_gpu = xgboost.build_info()["USE_CUDA"] and shutil.which("nvidia-smi")
        parameters = PARAMETERS | {"nthread": threads, "device": "cuda" if on_gpu else "cpu"} | parameters
        # One thread finds the bin edges, which would otherwise vary with the number of threads.
        bins, sample = parameters["max_bin"], features[:: max(len(features) // BINNING_ROWS, 1)]
        edges = xgboost.QuantileDMatrix(sample, max_bin=bins, nthread=1)
        rows = xgboost.QuantileDMatrix(
            features, labels, base_margin=prior, max_bin=bins, ref=edges, nthread=threads
        )
        rows.set_info(group=group_sizes, weight=group_weights)
        return cls.load(bytes(xgboost.train(parameters, rows, rounds).save_raw("ubj")))

    @classmethod
    def load(cls, saved: bytes) -> Trees:
        import xgboost

        # Batches are the unit of parallel work.
        return cls(xgboost.Booster({"nthread": 1}, model_file=bytearray(saved)))

    def save(self) -> bytes:
        return bytes(self.booster.save_raw("ubj"))

    def score(self, features: np.ndarray, prior: np.ndarray) -> np.ndarray:
        """Return scores that order one user's list. They are not probabilities."""
        if not len(prior):
            return prior
        return self.booster.inplace_predict(features, base_margin=prior, predict_type="margin")

    def contributions(self, features: np.ndarray) -> np.ndarray:
        """Return what each feature adds to each row's score (SHAP values)."""
        import xgboost

        return self.booster.predict(xgboost.DMatrix(features), pred_contribs=True)[:, :-1]

    def gains(self) -> np.ndarray:
        """Return each feature's share of the total gain of the splits."""
        gain = self.booster.get_score(importance_type="total_gain")
        gains = np.array([gain.get(f"f{column}", 0.0) for column in range(self.booster.num_features())])
        return gains / (gains.sum() or 1)
