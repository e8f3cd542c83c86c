"""The step at which each positive was lost."""

import numpy as np
import pyarrow as pa

from recsys_dagster.evaluation.positives import NOT_LISTED, Positives

LOSSES = {
    "outside the catalogue": "They were unknown at the cutoff: only fresher lists or a fuller catalogue can help.",
    "ineligible": "The rules on availability, region, age or offers barred them at the cutoff.",
    "not retrieved": "No ranker can recover them. More candidates or another route might.",
    "ranked too low": "They were among the candidates, so better features or more history could lift them.",
    "removed by the re-ranker": "That is the price of discovery, fatigue and diversity.",
}


def funnel(positives: Positives, scored: np.ndarray, served_order: str) -> pa.Table:
    """Count the `scored` positives by their fate. `served_order` is what the re-ranker was given."""
    missed = positives.ranks["served"] == NOT_LISTED
    lost_at = [
        ~positives.catalogued,
        ~positives.playable,
        ~positives.retrieved,
        missed & (positives.ranks.get(served_order, positives.ranks["served"]) == NOT_LISTED),
        missed,
    ]
    fate = np.select(lost_at, range(len(LOSSES)), default=len(LOSSES))[scored]
    return pa.table({"stage": [*LOSSES, "listed"], "positives": np.bincount(fate, minlength=len(LOSSES) + 1)})
