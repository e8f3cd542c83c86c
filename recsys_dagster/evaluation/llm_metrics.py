"""How well the ranker orders the labelled candidates of users that it never trained on."""

import numpy as np

from recsys_dagster.evaluation.list_health import count_listed, write_list_health
from recsys_dagster.evaluation.scorecard import HEADLINE_K, Metrics, Scorecard
from recsys_dagster.packaged import query
from recsys_dagster.project import Project
from recsys_dagster.statistics.ranking_metrics import metrics_of_scores
from recsys_dagster.statistics.recall import estimate_recall
from recsys_dagster.store import (
    Connection,
    fetch_value,
)


def write_llm_metrics(db: Connection, project: Project) -> Metrics:
    rows = db.execute(query("evaluation/held_out_rows")).fetchnumpy()
    card = Scorecard()
    for k in sorted({HEADLINE_K, project.list_size}):
        served, ranker, cosine = (
            metrics_of_scores(rows["user"], -rows[rank], rows["label"], k)
            for rank in ("rank", "ranker_rank", "cosine_rank")
        )
        systems = {"served": served, "ranker": ranker, "cosine": cosine}
        card.add(systems, k, positives="candidates", pairs=[("served", "cosine"), ("ranker", "cosine")])
    recall, recall_in_words = _add_candidate_recall(db, card)
    write_list_health(db, query("evaluation/served_lists").format(size=project.list_size), project.list_size)

    held_out = fetch_value(db, "select count(*) from readers where split = 'test'")
    labelled, positives = np.bincount(rows["user"]), np.bincount(rows["user"], rows["label"])
    scored, only_positives = int((positives > 0).sum()), int((positives == labelled).sum())
    [(model, rubric)] = db.execute("select min(model), min(rubric) from llm_labels").fetchall()
    protocol = {
        "Labels": f"Model-labelled by {model}; they say nothing yet about real readers. {rubric}",
        "Split": f"A fifth of the users are held out by a hash of their ID: {held_out:,} users. "
        "None of their labels trains the ranker.",
        "Users scored": f"The {scored:,} held-out users with a positive, each weighing the same. "
        f"{only_positives:,} of them have only positives, so any order is perfect for them.",
        "Left out": f"{held_out - scored:,} held-out users with no positive. "
        "A candidate with no label is taken out of both orders.",
        "Denominator": "The positives among the user's candidates; the ideal order is of all of them.",
        "Candidate recall": recall_in_words,
    }
    counts = {"held_out_users": held_out, "no_positive": held_out - scored, "only_positives": only_positives}
    return Metrics(
        positives="candidates",
        is_model_labelled=True,
        listed=count_listed(db, project.list_size),
        protocol=protocol,
        figures={"candidate_recall": recall, **card.write(db, "candidates"), **counts},
        notes=[]
        if scored
        else ["No held-out user has a positive label, so there are no metrics. Add profiles."],
    )


def _add_candidate_recall(db: Connection, card: Scorecard) -> tuple[float | None, str]:
    users = db.execute(query("evaluation/recall_counts")).fetchnumpy()
    if not users["found"].sum() + users["hits"].sum():
        return (
            None,
            "Not estimated: it needs a held-out user with a positive, and items outside their candidates.",
        )
    recall = estimate_recall(users["found"], users["outside"], users["sampled"], users["hits"])
    card.add_figure(
        "candidates", "candidate_recall", recall.mean, recall.users, bounds=(recall.low, recall.high)
    )
    return recall.mean, (
        f"About {recall.mean:.1%} of all positives are candidates (95% interval {recall.low:.1%} to "
        f"{recall.high:.1%}). This is estimated from {users['sampled'].sum():,} random items outside them, "
        f"of which {users['hits'].sum():,} were positive."
    )
