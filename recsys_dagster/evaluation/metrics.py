"""Score the served lists, the ranker and the simple orders against the window's outcomes."""

import numpy as np

from recsys_dagster.evaluation.funnel import funnel
from recsys_dagster.evaluation.list_health import MEANINGS, eligible_titles, health_of_systems
from recsys_dagster.evaluation.positives import Positives, trace_positives
from recsys_dagster.evaluation.protocol import protocol
from recsys_dagster.evaluation.scorecard import HEADLINE_K, Scorecard
from recsys_dagster.evaluation.slices import slices
from recsys_dagster.store import Build

AGAINST_SIMPLE = [("served", "popularity"), ("served", "cosine")]
EVERY_PAIR = [*AGAINST_SIMPLE, ("served", "ranker"), ("ranker", "popularity"), ("ranker", "cosine")]


def write_metrics(build: Build) -> None:
    """While the window is open there are no outcomes, and only the side table `list_health` has rows."""
    ranker, window = build.inputs["ranker"].about.facts, build.inputs["outcomes"].about.facts["window"]
    served_order = ranker["gate"]["served"]
    positives = trace_positives(build, ranker["best_popularity"], ranker["trained"])
    scored = positives.history_length > 0
    card = Scorecard(provisional=window == "provisional")
    if scored.any():
        _score_lists(build, card, positives, scored)
        _score_retrieval(build, card, positives, scored)
    listed = _measure_lists(build, card, into_metrics=window != "open")
    card.write(build)
    build.append("funnel", funnel(positives, scored, served_order))
    build.about.facts |= {
        "window": window,
        "served_order": served_order,
        "listed": listed,
        "protocol": protocol(build, positives),
    }

    window_end = build.project.window_end(build.cutoff)
    if window == "open":
        build.note(
            f"The window is open, so metrics are empty until the log is complete through {window_end}."
        )
    elif window == "provisional":
        build.note(f"Metrics are provisional: the window ends on the log's last date, {window_end}.")
    if window != "open" and not scored.any():
        build.note("No user with a history viewed anything new in the window, so no list could be scored.")


def _score_lists(build: Build, card: Scorecard, positives: Positives, scored: np.ndarray) -> None:
    for k in sorted({HEADLINE_K, build.project.list_size}):
        card.add(positives.score(scored, k), k, pairs=EVERY_PAIR)
        card.add(positives.score(scored & positives.retrieved, k), k, "candidates", pairs=AGAINST_SIMPLE)
    for name, members in slices(build, positives):
        systems = positives.score(members, HEADLINE_K, with_scales=False)
        card.add(systems, HEADLINE_K, slice_name=name, pairs=AGAINST_SIMPLE)


def _score_retrieval(build: Build, card: Scorecard, positives: Positives, scored: np.ndarray) -> None:
    overall = positives.recall(positives.retrieved, scored)
    card.add_figure("candidates", "candidate_recall", overall.mean(), len(overall))
    build.figures(**{"candidate recall": round(float(overall.mean()), 6)})
    finders, retrieved = sum(positives.routes.values()), scored & positives.retrieved
    for route, found in positives.routes.items():
        card.add_figure(
            f"route_{route}", "candidate_recall", positives.recall(found, scored).mean(), len(overall)
        )
        if retrieved.any():
            alone = (found & (finders == 1))[retrieved].mean()
            card.add_figure(f"route_{route}", "unique_share", alone, int((overall > 0).sum()), "candidates")


def _measure_lists(build: Build, card: Scorecard, into_metrics: bool) -> dict[str, int]:
    """Store each system's list health, and return how many users and titles the served lists hold."""
    size, health = build.project.list_size, health_of_systems(build)
    build.append("list_health", health)
    users, titles = build.db.execute(f"""
        select count(*) filter (rank = 1), count(distinct title_code) from ranked_rows
        where rank <= {size} and user_code != (select user_code from listed_users where user_id is null)
    """).fetchall()[0]
    coverage = titles / max(eligible_titles(build), 1)
    build.figures(coverage=round(coverage, 6))
    if into_metrics:
        card.add_figure("served", f"coverage@{size}", coverage, users)
        for row in health.to_pylist():
            for name in (name for name in MEANINGS if row[name] is not None):
                # The others are means. Coverage grows with the number of users, so a sample's falls short.
                part = "sample" if name == "coverage" and row["users"] < users else "all"
                if (row["system"], name, part) != ("served", "coverage", "all"):
                    card.add_figure(row["system"], f"{name}@{size}", row[name], row["users"], "all", part)
    return {"users": users, "titles": titles}
