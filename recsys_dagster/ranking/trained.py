"""What the `ranker` asset tells its dependants, whichever labels taught it."""

from recsys_dagster.ranking.gate import RANKER, Gate
from recsys_dagster.retrieval.simple_orders import COSINE
from recsys_dagster.retrieval.tuned import UNTUNED, Tuned
from recsys_dagster.store import Table


class TrainedRanker(Table):
    trained: bool
    """Whether there was enough to learn from. If so, the side table `ranker_model` holds the Ranker."""
    model_id: str
    tuned: Tuned = UNTUNED
    """The routes and features that it was trained on."""
    importance: str = ""
    """What the shares in the `ranker` table are of."""
    gate: Gate | None = None
    """Only views can judge a ranker, and say which popularity did best."""
    best_popularity: str | None = None
    negatives: str | None = None
    positives: str | None = None
    """The policies by which its training rows were chosen."""

    @property
    def served(self) -> str:
        """`ranker`, or the simple order that lists follow in its place."""
        return self.gate.served if self.gate else RANKER if self.trained else COSINE
