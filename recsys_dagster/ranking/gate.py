"""The promotion gate: is the ranker's recipe fit to serve, judging by the last few closed windows?"""

from dataclasses import dataclass, field

import numpy as np

from recsys_dagster.ranking.examples import Examples
from recsys_dagster.ranking.ranker import Ranker
from recsys_dagster.statistics.intervals import paired_interval

RANKER = "ranker"
# Windows have accidents that no number of users averages out. Within this share, "worse" is not clear.
TOLERANCE = 0.04
ONE_STANDARD_ERROR = 0.68
JUDGED_WINDOWS = 3


@dataclass
class Gate:
    passed: bool
    served: str
    """`ranker`, or the name of a simple order or of a route."""
    reason: str
    users: int = 0
    ndcg: dict[str, float] = field(default_factory=dict)
    """On the last closed windows, for users with a positive among their candidates."""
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
    """Compare the recipe with `rival`, the best simple order or single model.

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

    ours = window.ndcg(rehearsal.score(window.values))
    means = {name: float(values.mean()) for name, values in {RANKER: ours, **order_ndcg}.items()}
    gap = paired_interval(ours, order_ndcg[rival], ONE_STANDARD_ERROR)
    # With fewer windows the log is young, and the rehearsal has lacked much of what the ranker learnt from.
    count = len(np.unique(window.cutoffs))
    passed = -gap.mean <= max(gap.high - gap.mean, TOLERANCE * means[rival]) * JUDGED_WINDOWS / count
    reason = (
        f"On {count} recent closed window{'s' * (count > 1)} the ranker's recipe scored NDCG@10 "
        f"{means[RANKER]:.3f} and {rival} {means[rival]:.3f}, for the {len(window):,} sampled users with a positive "
        "among their candidates. "
        + ("The ranker is served." if passed else f"That is worse, so lists follow {rival}.")
    )
    return Gate(passed, RANKER if passed else rival, reason, len(window), means, gap.mean, gap.low, gap.high)


def _is_constant(scores: np.ndarray, window: Examples) -> bool:
    groups = window.groups
    return bool((groups.lengths > 1).any() and (scores == groups.spread(scores[groups.starts[:-1]])).all())
