"""Score the served lists, the ranker and the simple orders against the window's outcomes."""

from datetime import date

import numpy as np

from recsys_dagster.evaluation.funnel import funnel
from recsys_dagster.evaluation.list_health import MEANINGS, count_listed, eligible_titles, write_list_health
from recsys_dagster.evaluation.outcomes import Outcomes
from recsys_dagster.evaluation.positives import SAMPLED_LISTS, Positives, trace_positives
from recsys_dagster.evaluation.protocol import protocol
from recsys_dagster.evaluation.scorecard import HEADLINE_K, Listed, Metrics, Scorecard
from recsys_dagster.evaluation.slices import slices
from recsys_dagster.packaged import query
from recsys_dagster.project import Project
from recsys_dagster.ranking.trained import TrainedRanker
from recsys_dagster.retrieval.candidates import CandidateTable
from recsys_dagster.store import Connection, append
from recsys_dagster.store.queries import Row

SIMPLE = ("popularity", "cosine", "own_favourites")
AGAINST_SIMPLE = [("served", order) for order in SIMPLE]
EVERY_PAIR = [*AGAINST_SIMPLE, ("served", "ranker"), *(("ranker", order) for order in SIMPLE)]


def write_metrics(
    db: Connection,
    project: Project,
    cutoff: date,
    outcomes: Outcomes,
    candidates: CandidateTable,
    ranker: TrainedRanker,
) -> Metrics:
    """While the window is open there are no outcomes, and only the side table `list_health` has rows."""
    window, window_end, size = outcomes.window, project.window_end(cutoff), project.list_size
    positives = trace_positives(db, project, cutoff, candidates, ranker)
    scored, card, recall = positives.history_length > 0, Scorecard(provisional=window == "provisional"), None
    if scored.any():
        for k in sorted({HEADLINE_K, size}):
            card.add(positives.score(scored, k), k, pairs=EVERY_PAIR)
            card.add(positives.score(scored & positives.retrieved, k), k, "candidates", pairs=AGAINST_SIMPLE)
        for name, members in slices(db, positives, project.horizon_days):
            systems = positives.score(members, HEADLINE_K, with_scales=False)
            card.add(systems, HEADLINE_K, slice_name=name, pairs=AGAINST_SIMPLE)
        recall = _score_retrieval(card, positives, scored)
        if project.ranking.repeats:
            _add_repeat_shares(db, card, positives, scored, size)
    health, listed = write_list_health(db, SAMPLED_LISTS, size), count_listed(db, size)
    coverage = listed.titles / max(eligible_titles(db), 1)
    if window != "open":
        card.add_figure("served", f"coverage@{size}", coverage, listed.users)
        _add_health(card, health, listed, size)
    append(db, "funnel", funnel(positives, scored, ranker.served))
    notes = {
        f"The window is open, so metrics are empty until the log is complete through {window_end}.": window
        == "open",
        f"Metrics are provisional: the window ends on the log's last date, {window_end}.": window
        == "provisional",
        "No user with a history viewed anything new in the window, so no list could be scored.": (
            window != "open" and not scored.any()
        ),
    }
    return Metrics(
        window=window,
        listed=listed,
        protocol=protocol(db, project, cutoff, positives, ranker),
        figures={"candidate recall": recall, "coverage": round(coverage, 6), **card.write(db)},
        notes=[note for note, applies in notes.items() if applies],
    )


def _score_retrieval(card: Scorecard, positives: Positives, scored: np.ndarray) -> float:
    overall = positives.recall(positives.retrieved, scored)
    card.add_figure("candidates", "candidate_recall", overall.mean(), len(overall))
    finders, retrieved = sum(positives.routes.values()), scored & positives.retrieved
    for route, found in positives.routes.items():
        card.add_figure(
            f"route_{route}", "candidate_recall", positives.recall(found, scored).mean(), len(overall)
        )
        if retrieved.any():
            alone = (found & (finders == 1))[retrieved].mean()
            card.add_figure(f"route_{route}", "unique_share", alone, int((overall > 0).sum()), "candidates")
    return round(float(overall.mean()), 6)


def _add_repeat_shares(
    db: Connection, card: Scorecard, positives: Positives, scored: np.ndarray, size: int
) -> None:
    users = len(np.unique(positives.person[scored]))
    card.add_figure("outcomes", "repeat_share", positives.is_repeat[scored].mean(), users)
    for system, share, sampled in db.execute(
        query("evaluation/repeat_shares").format(lists=SAMPLED_LISTS)
    ).fetchall():
        card.add_figure(system, f"repeat_share@{size}", share, sampled)


def _add_health(card: Scorecard, health: list[Row], listed: Listed, size: int) -> None:
    for row in health:
        for name in (name for name in MEANINGS if row[name] is not None):
            # The others are means. Coverage grows with the number of users, so a sample's falls short.
            part = "sample" if name == "coverage" and row["users"] < listed.users else "all"
            if (row["system"], name, part) != ("served", "coverage", "all"):
                card.add_figure(row["system"], f"{name}@{size}", row[name], row["users"], "all", part)
