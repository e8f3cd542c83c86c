"""How a cutoff's metrics were measured, in the words that stand beside them."""

from datetime import date, timedelta

import numpy as np

from recsys_dagster.dataset.viewing import SCALES
from recsys_dagster.evaluation.positives import Positives
from recsys_dagster.project import Project
from recsys_dagster.ranking.trained import TrainedRanker
from recsys_dagster.retrieval.simple_orders import POPULARITIES
from recsys_dagster.store import (
    Connection,
    fetch_value,
)

NEGATIVES = {
    "sampled": (
        "The ranker's negatives are sampled from unviewed candidates. Many were never shown, so it may learn "
        "what was promoted as well as what was liked."
    ),
    "impressions": (
        "The ranker's negatives are first of all titles shown and not viewed. One shown low on a page may "
        "never have been looked at."
    ),
}


def protocol(
    db: Connection, project: Project, cutoff: date, positives: Positives, ranker: TrainedRanker
) -> dict[str, str]:
    scored, new = (
        len(np.unique(positives.person[mask]))
        for mask in (positives.history_length > 0, positives.history_length == 0)
    )
    idle = fetch_value(db, "select count(*) from listed_users where history_length > 0") - scored
    first, last = cutoff + timedelta(days=1), project.window_end(cutoff)
    days = f"on {first}" if first == last else f"from {first} to {last}"
    popularity = str(ranker.best_popularity)
    half_life = SCALES[POPULARITIES[popularity]] * project.horizon_days
    terms = {
        "Positives": _positives(project, days),
        "Denominator": "All positives, also those that no list could have held.",
        "Average": f"The plain mean over {scored:,} users with a history and a positive.",
        "Left out": (
            f"{idle:,} users with no positive, and {new:,} with no history, who have a slice of their own."
        ),
        "Systems": (
            f"All order the same candidates and keep {project.list_size}. Popularity has the half-life that "
            f"did best before the cutoff: {_in_words(half_life)} ({popularity})."
        ),
        "Intervals": "A paired bootstrap over users. It does not cover the change from one day to the next.",
        "Exposure bias": (
            "People mostly view what they were shown. These figures favour lists like those in the log, and "
            "earn only an A/B test."
        ),
    }
    return terms | ({"Negatives": NEGATIVES[ranker.negatives]} if ranker.trained and ranker.negatives else {})


def _positives(project: Project, days: str) -> str:
    words = f"Titles that a user first viewed {days}."
    if project.ranking.repeats:
        words = f"Titles that a user viewed {days}, for the first time or again."
    if project.is_graded:
        words += " A skip or a dislike is none. Grades 1, 2 and 3 gain 1, 3 and 7, in NDCG and in popularity."
    return words


def _in_words(days: float) -> str:
    if days >= 2:
        return f"{days:.1f} days".replace(".0", "")
    return f"{days * 24:.0f} hours" if days * 24 >= 2 else f"{days * 24 * 60:.0f} minutes"
