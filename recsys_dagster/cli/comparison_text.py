"""A comparison, as the terminal shows it."""

from recsys_dagster.cli.text import aligned
from recsys_dagster.errors import UserError
from recsys_dagster.evaluation.comparison import Comparison, Difference, difference
from recsys_dagster.statistics.intervals import standing

VERDICTS = {
    "better": "A is better than B: the whole interval is above zero.",
    "worse": "B is better than A: the whole interval is below zero.",
    "unclear": "Neither is clearly better: the interval holds zero.",
    "too few": "Too few users were scored to say which is better.",
}


def describe(comparison: Comparison) -> str:
    rounds, k = [one for one in comparison.rounds if len(one.user_ids)], comparison.k
    if not rounds:
        raise UserError("No user with a history viewed anything new after these cutoffs. Choose others.")
    each, span = (rounds, "all") if len(rounds) > 1 else ([], str(rounds[0].cutoff))
    table = [_row(str(one.cutoff), f"ndcg@{k}", difference([one], "ndcg")) for one in each]
    pooled = {name: difference(rounds, name) for name in ("ndcg", "precision", "recall")}
    table += [_row(span, f"{name}@{k}", found) for name, found in pooled.items()]

    notes = list(comparison.notes)
    if unlisted := sum(one.unlisted for one in rounds):
        scored = sum(len(one.user_ids) for one in rounds)
        notes.append(f"B lacks {unlisted:,} of the {scored:,} lists that were scored, and each counts as 0.")
    return "\n".join(
        [
            f"A: {comparison.first}",
            f"B: {comparison.second}",
            "",
            aligned(["cutoff", "metric", "users", "A", "B", "A - B", "95% interval"], table),
            "",
            f"On NDCG@{k}: {VERDICTS[standing(pooled['ndcg'].gap)]}",
            *notes,
            "Means over users with a history and a first view in A's window, against all such views.",
            "The log favours whichever lists its viewers were shown, so confirm a gain with an A/B test.",
        ]
    )


def _row(cutoff: str, metric: str, found: Difference) -> list[str]:
    gap = found.gap
    figures = [f"{gap.users:,}", f"{found.first:.4f}", f"{found.second:.4f}", f"{gap.mean:+.4f}"]
    return [cutoff, metric, *figures, f"{gap.low:+.4f} to {gap.high:+.4f}"]
