"""The promotion gate: is the ranker's recipe fit to serve, judging by the last closed window?"""

from dataclasses import dataclass, field

import numpy as np

from recsys_dagster.ranking.examples import Examples
from recsys_dagster.ranking.ranker import Ranker
from recsys_dagster.ranking.replay import ndcg_of
from recsys_dagster.statistics.intervals import paired_interval

RANKER = "ranker"
CONFIDENCE = 0.99  # it judges every day, so a false alarm must be rare
# One window has accidents that no number of users averages out. Within this share, "worse" is not clear.
TOLERANCE = 0.05


@dataclass
class Gate:
    passed: bool
    served: str
    """`ranker`, or the name of a simple order."""
    reason: str
    users: int = 0
    ndcg: dict[str, float] = field(default_factory=dict)
    """On the last closed window, for users with a positive among their candidates."""
    difference: float | None = None
    low: float | None = None
    high: float | None = None


def judge_ranker(
    ranker: Ranker | None,
    rehearsal: Ranker | None,
    window: Examples,
    order_ndcg: dict[str, np.ndarray],
    rival: str,
) -> Gate:
    """Compare the recipe with `rival`, the best simple order.

    `rehearsal` is the same recipe as `ranker`, trained only on windows that end before `window` begins.
    """
    if ranker is None:
        return Gate(False, rival, f"There is too little history to train a ranker, so lists follow {rival}.")
    if len(window) and _is_constant(ranker.score(window.values), window):
        return Gate(False, rival, f"The ranker gives all candidates one score, so lists follow {rival}.")
    if rehearsal is None or len(window) < 2:
        return Gate(
            True, RANKER, "The ranker is served unjudged: the log has too few earlier windows to test it on."
        )

    ours = ndcg_of(window.groups, rehearsal.score(window.values), window.labels, window.positives)
    means = {name: float(values.mean()) for name, values in {RANKER: ours, **order_ndcg}.items()}
    gap = paired_interval(ours, order_ndcg[rival], CONFIDENCE)
    passed = gap.high >= -TOLERANCE * means[rival]
    reason = (
        f"On the last closed window the ranker's recipe scored NDCG@10 {means[RANKER]:.3f} and {rival} "
        f"{means[rival]:.3f}, for the {len(window):,} sampled users with a positive among their candidates. "
        + ("The ranker is served." if passed else f"That is clearly worse, so lists follow {rival}.")
    )
    return Gate(passed, RANKER if passed else rival, reason, len(window), means, gap.mean, gap.low, gap.high)


def _is_constant(scores: np.ndarray, window: Examples) -> bool:
    groups = window.groups
    return bool((groups.lengths > 1).any() and (scores == groups.spread(scores[groups.starts[:-1]])).all())
