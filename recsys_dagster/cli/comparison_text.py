"""A comparison, as the terminal shows it."""

from itertools import zip_longest
from statistics import fmean

from recsys_dagster.cli.text import aligned, indented, plain
from recsys_dagster.errors import UserError
from recsys_dagster.evaluation.comparison import Comparison, Difference, Round, difference
from recsys_dagster.evaluation.list_health import MEANINGS, in_words
from recsys_dagster.statistics.intervals import standing

VERDICTS = {
    "better": "{trial} is better than {other}: the whole interval is above zero.",
    "worse": "{other} is better than {trial}: the whole interval is below zero.",
    "unclear": "Neither is clearly better: the interval holds zero.",
    "too few": "Too few users were scored to say which is better.",
}


def describe(comparison: Comparison) -> str:
    rounds, k = [one for one in comparison.rounds if len(one.user_ids)], comparison.k
    if not rounds:
        raise UserError("No user with a history viewed anything new after these cutoffs. Choose others.")
    trial, other = comparison.trial, "B" if comparison.trial == "A" else "A"
    each, span = (rounds, "all") if len(rounds) > 1 else ([], str(rounds[0].cutoff))
    table = [_row(str(one.cutoff), f"ndcg@{k}", difference([one], "ndcg", trial)) for one in each]
    pooled = {name: difference(rounds, name, trial) for name in ("ndcg", "precision", "recall")}
    table += [_row(span, f"{name}@{k}", found) for name, found in pooled.items()]

    notes = list(comparison.notes)
    if unlisted := sum(one.unlisted for one in rounds):
        scored = sum(len(one.user_ids) for one in rounds)
        notes.append(f"B lacks {unlisted:,} of the {scored:,} lists that were scored, and each counts as 0.")
    header = ["cutoff", "metric", "users", "A", "B", f"{trial} - {other}", "95% interval", "gain"]
    compared = [one for one in rounds if len(one.health) == 2]
    return "\n".join(
        [
            f"A: {comparison.first}",
            f"B: {comparison.second}",
            "",
            aligned(header, table),
            "",
            f"On NDCG@{k}: {VERDICTS[standing(pooled['ndcg'].gap)].format(trial=trial, other=other)}",
            *notes,
            "Means over users with a history and a first view in A's window, against all such views.",
            "The log favours whichever lists its viewers were shown, so confirm a gain with an A/B test.",
            *(["", _health(compared), "", *_changes(compared[-1])] if compared else []),
        ]
    )


def _row(cutoff: str, metric: str, found: Difference) -> list[str]:
    gap = found.gap
    figures = [f"{gap.users:,}", f"{found.first:.4f}", f"{found.second:.4f}", f"{gap.mean:+.4f}"]
    gain = "" if found.gain is None else f"{found.gain:+.1%}"
    return [cutoff, metric, *figures, f"{gap.low:+.4f} to {gap.high:+.4f}", gain]


def _health(rounds: list[Round]) -> str:
    """Return each figure's mean over the cutoffs."""

    def mean(name: str, side: str) -> float | None:
        known = [value for one in rounds if (value := one.health[side][name]) is not None]
        return fmean(known) if known else None

    rows = [
        [name.replace("_", " "), *(in_words(name, mean(name, side)) for side in "AB"), meaning]
        for name, meaning in MEANINGS.items()
        if mean(name, "A") is not None
    ]
    return aligned([f"on {rounds[-1].health['A']['users']:,} users", "A", "B", ""], rows)


def _changes(last: Round) -> list[str]:
    changed = last.changed[0]["changed"] if last.changed else 0
    lines = [f"At {last.cutoff}, {changed:,} of those users get other titles from B (+) than from A (-)."]
    for user in last.changed:
        first, second = user["first"], user["second"]
        marked = (
            [f"{'=' if name in theirs else mark} {plain(name)[:50]}" for name in ours]
            for ours, theirs, mark in ((first, second, "-"), (second, first, "+"))
        )
        rows = [(rank, *names) for rank, names in enumerate(zip_longest(*marked), 1)]
        viewed = "; ".join(map(plain, user["viewed"])) or "nothing"
        lines += ["", f"User {plain(user['user_id'])} last viewed {viewed}"]
        lines.append(indented(aligned(["rank", "A", "B"], rows)))
    return lines
