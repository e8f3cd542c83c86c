"""The plain words that lead the page."""

from dataclasses import dataclass
from datetime import date
from math import isfinite

from recsys_dagster.evaluation.scorecard import HEADLINE_K, Metrics
from recsys_dagster.ranking.trained import TrainedRanker
from recsys_dagster.report.results import BASELINES, Results, Row
from recsys_dagster.statistics.intervals import FEW_USERS

PLAIN_NAMES = {
    "popularity": "a popularity list",
    "cosine": "text similarity alone",
    "own_favourites": "each user's own favourites",
}
STANDINGS = {
    "better": ("better", "The lists are better than {}."),
    "worse": ("worse", "The lists are worse than {}."),
    "unclear": ("unclear", "The lists are not clearly better or worse than {}."),
    "too few": ("unclear", "Too few users were scored to compare the lists with {}."),
}


@dataclass(frozen=True)
class Lead:
    word: str
    """`better`, `worse`, `unclear`, `simple`, `empty`, `open` or `unscored`."""
    headline: str
    """Holds none of the users' text, so it is safe wherever Dagster shows it."""
    details: list[str]

    @property
    def tone(self) -> str:
        return {"better": "good", "worse": "bad", "empty": "bad", "open": "plain"}.get(self.word, "unsure")


def lead_of(results: Results, metrics: Metrics, ranker: TrainedRanker, window_end: date) -> Lead:
    means = results.headlines()
    caveats = []
    if metrics.is_model_labelled:
        caveats.append("This says nothing yet about real readers.")
    if metrics.window == "provisional":
        caveats.append(
            f"Provisional: the window ends on the log's last date, {window_end}, which may be partial."
        )
    if simple := ranker.served != "ranker":
        caveats.append(f"The lists follow {ranker.served}, in place of the ranker.")

    if metrics.listed and not metrics.listed.titles:
        return Lead("empty", "Every list is empty.", ["No user has an unseen title that they may play."])
    if metrics.window == "open":
        wait = f"They are scored once the log is complete through {window_end}: run this cutoff again then."
        return Lead("open", "The lists are ready, and it is too early to score them.", [wait, *caveats])
    gaps = [gap for name in BASELINES if (gap := results.gap(name))]
    if not gaps:
        why = "Nobody who counts towards the metrics had a positive."
        return Lead("unscored", "The lists could not be scored.", [why, *caveats])

    gap = min(gaps, key=lambda gap: gap["value"])  # against the strongest simple order
    caveats = [*_weak_slices(results), *caveats]
    if simple and gap["low"] == gap["high"] == 0:
        scored = f"On {gap['users']:,} users, NDCG@{HEADLINE_K} is {means['served']:.4f}"
        scored += f"; the ranker would have scored {means['ranker']:.4f}." if "ranker" in means else "."
        return Lead("simple", "A simple order is served, not the ranker.", [scored, *caveats])
    if gap["users"] < FEW_USERS:
        caveats.insert(0, "With so few users the interval is rough.")
    word, headline = STANDINGS[gap["standing"]]
    if metrics.is_model_labelled:
        headline = f"By the LLM's labels, {headline[0].lower()}{headline[1:]}"
    return Lead(word, headline.format(PLAIN_NAMES[gap["baseline"]]), [_evidence(gap, means), *caveats])


def _evidence(gap: Row, means: dict[str, float]) -> str:
    ours, theirs = means["served"], means[gap["baseline"]]
    share = f" ({gap['value'] / theirs:+.0%})" if theirs else ""
    interval = f", with a 95% interval from {gap['low']:+.4f} to {gap['high']:+.4f}"
    return (
        f"On {gap['users']:,} users, NDCG@{HEADLINE_K} is {ours:.4f} against {theirs:.4f} for {gap['baseline']}, "
        f"the strongest simple order. The difference is {gap['value']:+.4f}{share}"
        f"{interval if isfinite(gap['low']) else ''}."
    )


def _weak_slices(results: Results) -> list[str]:
    slices = results.slices()
    weak = [name for name in slices if results.beaten_by(name)]
    return [f"A simple order is clearly ahead in {len(weak)} of {len(slices)} slices."] if weak else []
