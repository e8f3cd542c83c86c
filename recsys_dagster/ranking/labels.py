"""Which candidates of an earlier cutoff were then viewed, and which of the rest teach best."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from recsys_dagster.dataset.pairs import Pairs, lookup
from recsys_dagster.dataset.plays import Standings
from recsys_dagster.dataset.timeline import Dataset, Timeline
from recsys_dagster.project import Project
from recsys_dagster.sources.grades import LEFT
from recsys_dagster.statistics.ranking_metrics import ideal_dcg

NEGATIVES = 20  # per group; more take longer, for no clear gain
NEGATIVES_PER_REPEAT = (
    4  # and these besides. A basket holds so many positives that they would crowd out the sample.
)
POSITIVES_PER_USER = 5
JUDGED_AT = 10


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
    ideals: np.ndarray
    """The denominator of each one's NDCG: from all of their positives, known at the dataset or not."""
    grades: csr_array
    """Of each positive."""
    weights: csr_array
    """How much more than 1 a positive weighs."""
    doubtful: csr_array
    """Viewed, but not a positive under the policy: never a negative either."""
    shown: csr_array
    """Shown and not viewed, on a surface where a positive was shown, if any was."""
    repeats: bool = False

    def labels(self, pairs: Pairs) -> np.ndarray:
        return lookup(self.grades, pairs.rows, pairs.titles).astype(np.uint8)

    def training_rows(self, pairs: Pairs) -> np.ndarray:
        """Pick the positives and a sample of negatives, those shown first, of users who have a positive."""
        positive = self.labels(pairs) > 0
        usable = pairs.spread(pairs.sum(positive) > 0) & (
            lookup(self.doubtful, pairs.rows, pairs.titles) == 0
        )
        chance = (scrambled(pairs.spread(self.seeds) + pairs.places.view(np.uint64), 1) >> 44) / 2.0**20
        preference = chance + (lookup(self.shown, pairs.rows, pairs.titles) > 0)
        chosen = positive.copy()
        wanted = NEGATIVES + NEGATIVES_PER_REPEAT * self.repeats * pairs.sum(positive).astype(int)
        drawn = pairs.best(np.where(usable & ~positive, preference, np.nan), wanted.max(initial=0))
        chosen[drawn[pairs.take(drawn).places < wanted[pairs.rows[drawn]]]] = True
        return chosen & usable


def window_after(
    timeline: Timeline, dataset: Dataset, user_limit: int, weights: pa.Table | None = None
) -> Window:
    """Sample users who could be listed at the dataset and went on to view a title known at it."""
    project, users = timeline.project, dataset.users
    start, end = timeline.end_ms(dataset.cutoff), timeline.end_ms(project.window_end(dataset.cutoff))
    assert end <= timeline.end_ms(timeline.cutoff), "a label's window must end by the cutoff that it serves"
    codes, titles, grades = _positives(timeline, dataset, start, end)
    ideals = ideal_dcg(codes, grades, len(users), JUDGED_AT)
    listable = (titles >= 0) & (users.has_rows | users.traits["has_profile"])[codes]
    codes, titles, grades = codes[listable], titles[listable], grades[listable]

    active = np.unique(codes)
    seeds = scrambled(timeline.user_hashes[active], dataset.cutoff.toordinal())
    sample = np.argsort(seeds, kind="stable")[:user_limit]
    if project.ranking.repeats:  # a user with a large basket teaches as much as several, and costs as much
        sizes = np.bincount(codes, minlength=len(users))[active[sample]]
        sample = sample[sizes.cumsum() - sizes < POSITIVES_PER_USER * user_limit]
    sample = np.sort(sample)
    sampled = active[sample]

    def matrix(
        user_codes: np.ndarray, title_codes: np.ndarray, values: np.ndarray | None = None
    ) -> csr_array:
        kept = np.isin(user_codes, sampled, kind="table")
        places = (np.searchsorted(sampled, user_codes[kept]), title_codes[kept])
        data = np.ones(kept.sum(), np.float32) if values is None else values[kept]
        return csr_array((data, places), shape=(len(sampled), len(dataset.titles)))

    viewed = matrix(codes, titles, grades) if "grade" in timeline.log else matrix(codes, titles).sign()
    doubtful = shown = extra = viewed * 0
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
        extra = matrix(weights["user_code"].to_numpy(), titles, weights["extra"].to_numpy()).multiply(
            viewed > 0
        )
    return Window(
        sampled, seeds[sample], ideals[sampled], viewed, extra, doubtful, shown, project.ranking.repeats
    )


def _positives(timeline: Timeline, dataset: Dataset, start: int, end: int) -> tuple[np.ndarray, ...]:
    """Return the user, title and grade of each positive. A title that the dataset does not know is -1."""
    log = timeline.log
    later = np.flatnonzero((log["at_ms"] >= start) & (log["at_ms"] < end))
    users, items = log["user_code"][later], log["viewed_code"][later]
    titles = dataset.title_of_viewed[items]
    if "grade" not in log:
        return users, titles, np.ones(len(users), np.int8)
    apart = np.where(titles >= 0, titles, len(dataset.titles) + items)
    standings = Standings.of(users, apart, log["grade"][later], log["last_word"][later])
    users, titles, grades = users[standings.first_rows], titles[standings.first_rows], standings.grades
    is_positive = grades > LEFT
    for past in [dataset.users.other("disliked"), *[dataset.users] * (not timeline.project.ranking.repeats)]:
        viewed = Pairs.of_lengths(past.lengths, past.titles).matrix(
            np.ones(len(past.titles), bool), len(dataset.titles)
        )
        is_positive[titles >= 0] &= ~lookup(viewed, users[titles >= 0], titles[titles >= 0])
    return users[is_positive], titles[is_positive], grades[is_positive]
