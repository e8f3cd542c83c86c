"""The plain words that lead the page."""

from dataclasses import dataclass
from math import isfinite

from recsys_dagster.evaluation.scorecard import HEADLINE_K
from recsys_dagster.report.results import BASELINES, Results, Row, facts_of
from recsys_dagster.statistics.intervals import FEW_USERS
from recsys_dagster.store import Build

PLAIN_NAMES = {"popularity": "a popularity list", "cosine": "text similarity alone"}
STANDINGS = {
    "better": ("better", "The lists are better than {}."),
    "worse": ("worse", "The lists are worse than {}."),
    "unclear": ("unclear", "The lists are not clearly better or worse than {}."),
    "too few": ("unclear", "Too few users were scored to compare the lists with {}."),
}


@dataclass(frozen=True)
class Verdict:
    word: str
    """`better`, `worse`, `unclear`, `simple`, `empty`, `open` or `unscored`."""
    headline: str
    """Holds none of the users' text, so it is safe wherever Dagster shows it."""
    details: list[str]

    @property
    def tone(self) -> str:
        return {"better": "good", "worse": "bad", "empty": "bad", "open": "plain"}.get(self.word, "unsure")


def judge(build: Build, results: Results) -> Verdict:
    measured, means = facts_of(build, "metrics"), results.headlines()
    window_end = build.project.window_end(build.cutoff)
    caveats = []
    if not build.project.learns_from_views:
        caveats.append("This says nothing yet about real readers.")
    if measured.get("window") == "provisional":
        caveats.append(
            f"Provisional: the window ends on the log's last date, {window_end}, which may be partial."
        )
    if simple := measured.get("served_order", "ranker") != "ranker":
        caveats.append(f"The lists follow {measured['served_order']}, in place of the ranker.")

    if measured.get("listed", {}).get("titles") == 0:
        return Verdict("empty", "Every list is empty.", ["No user has an unseen title that they may play."])
    if measured.get("window") == "open":
        wait = f"They are scored once the log is complete through {window_end}: run this cutoff again then."
        return Verdict("open", "The lists are ready, and it is too early to score them.", [wait, *caveats])
    gaps = [gap for name in BASELINES if (gap := results.gap(name))]
    if not gaps:
        why = "Nobody who counts towards the metrics had a positive."
        return Verdict("unscored", "The lists could not be scored.", [why, *caveats])

    gap = min(gaps, key=lambda gap: gap["value"])  # against the strongest simple order
    caveats = [*_weak_slices(results), *caveats]
    if simple and gap["low"] == gap["high"] == 0:
        scored = f"On {gap['users']:,} users, NDCG@{HEADLINE_K} is {means['served']:.4f}"
        scored += f"; the ranker would have scored {means['ranker']:.4f}." if "ranker" in means else "."
        return Verdict("simple", "A simple order is served, not the ranker.", [scored, *caveats])
    if gap["users"] < FEW_USERS:
        caveats.insert(0, "With so few users the interval is rough.")
    word, headline = STANDINGS[gap["standing"]]
    if not build.project.learns_from_views:
        headline = f"By the LLM's labels, {headline[0].lower()}{headline[1:]}"
    return Verdict(word, headline.format(PLAIN_NAMES[gap["baseline"]]), [_evidence(gap, means), *caveats])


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
