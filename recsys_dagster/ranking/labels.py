"""Which candidates of an earlier cutoff were then viewed, and which of the rest teach best."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from recsys_dagster.dataset.pairs import Pairs, lookup
from recsys_dagster.dataset.timeline import Dataset, Timeline
from recsys_dagster.project import Project

NEGATIVES = 20  # per group; more take longer, for no clear gain


def negative_policy(project: Project) -> str:
    return "impressions" if project.impressions and project.ranking.negatives == "impressions" else "sampled"


def scrambled(keys: np.ndarray, salt: int) -> np.ndarray:
    """Hash integers (SplitMix64's finaliser), so that a sample follows from IDs and not from any generator."""
    mixed = keys.astype(np.uint64) + np.uint64(salt * 0x9E3779B97F4A7C15 % 2**64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ (mixed >> shift)) * np.uint64(factor)
    return mixed ^ (mixed >> 31)


@dataclass
class Window:
    """What some users did in the window after a dataset. Matrices are these users by the dataset's titles."""

    user_codes: np.ndarray
    seeds: np.ndarray
    positives: np.ndarray
    """How many items each began, known at the dataset or not: the denominator of their NDCG."""
    viewed: csr_array
    """The weight of each positive."""
    doubtful: csr_array
    """Viewed, but not a positive under the policy: never a negative either."""
    shown: csr_array
    """Shown and not viewed, on a surface where a positive was shown, if any was."""

    def labels(self, pairs: Pairs) -> np.ndarray:
        return lookup(self.viewed, pairs.rows, pairs.titles) > 0

    def training_rows(self, pairs: Pairs) -> np.ndarray:
        """Pick the positives and a sample of negatives, those shown first, of users who have a positive."""
        positive = self.labels(pairs)
        usable = pairs.spread(pairs.sum(positive) > 0) & (
            lookup(self.doubtful, pairs.rows, pairs.titles) == 0
        )
        chance = (scrambled(pairs.spread(self.seeds) + pairs.places.view(np.uint64), 1) >> 44) / 2.0**20
        preference = chance + (lookup(self.shown, pairs.rows, pairs.titles) > 0)
        chosen = positive.copy()
        chosen[pairs.best(np.where(usable & ~positive, preference, np.nan), NEGATIVES)] = True
        return chosen & usable


def window_after(
    timeline: Timeline, dataset: Dataset, user_limit: int, weights: pa.Table | None = None
) -> Window:
    """Sample users who could be listed at the dataset and went on to view a title known at it."""
    project, log, users = timeline.project, timeline.log, dataset.users
    start, end = timeline.end_ms(dataset.cutoff), timeline.end_ms(project.window_end(dataset.cutoff))
    assert end <= timeline.end_ms(timeline.cutoff), "a label's window must end by the cutoff that it serves"
    later = np.flatnonzero((log["at_ms"] >= start) & (log["at_ms"] < end))
    codes, titles = log["user_code"][later], dataset.title_of_viewed[log["viewed_code"][later]]
    positives = np.bincount(codes, minlength=len(users))
    listable = (titles >= 0) & ((users.lengths > 0) | users.traits["has_profile"])[codes]
    codes, titles = codes[listable], titles[listable]

    active = np.unique(codes)
    seeds = scrambled(timeline.user_hashes[active], dataset.cutoff.toordinal())
    sample = np.sort(np.argsort(seeds, kind="stable")[:user_limit])
    sampled = active[sample]

    def matrix(
        user_codes: np.ndarray, title_codes: np.ndarray, values: np.ndarray | None = None
    ) -> csr_array:
        kept = np.isin(user_codes, sampled, kind="table")
        places = (np.searchsorted(sampled, user_codes[kept]), title_codes[kept])
        data = np.ones(kept.sum(), np.float32) if values is None else values[kept]
        return csr_array((data, places), shape=(len(sampled), len(dataset.titles)))

    viewed = matrix(codes, titles).sign()
    doubtful = shown = viewed * 0
    if project.impressions:
        seen = timeline.shown(sampled, start, end)

        def flagged(column: str) -> csr_array:
            return matrix(seen["user_code"], seen["title_code"], seen[column].astype(np.float32))

        if negative_policy(project) == "impressions":
            shown = flagged("is_comparable")
        if project.ranking.positives == "after_impression":
            followed = viewed.multiply(flagged("led_to_view"))
            viewed, doubtful = followed, viewed - followed
    if weights:
        titles = dataset.titles.codes_of_series(weights["series"])
        weights, titles = weights.filter(titles >= 0), titles[titles >= 0]
        viewed = viewed + viewed.multiply(
            matrix(weights["user_code"].to_numpy(), titles, weights["extra"].to_numpy())
        )
    return Window(sampled, seeds[sample], positives[sampled], viewed, doubtful, shown)
