"""An LLM's opinion of a sample of candidates, in a project that learns from views. It trains nothing."""

from datetime import date
from math import isfinite

from recsys_dagster.llm.asking import ask
from recsys_dagster.packaged import query
from recsys_dagster.project import Project
from recsys_dagster.sources.as_of import define_as_of
from recsys_dagster.statistics.intervals import mean_interval
from recsys_dagster.store import (
    Connection,
    Store,
    Table,
    create,
)

# For each sampled user: this many from the top of their list, and this many other candidates.
ITEMS_PER_GROUP = 5


class JudgeScores(Table):
    paragraphs: list[str]
    shares: list[dict[str, str | int]]


def write_judge_scores(db: Connection, project: Project, store: Store, cutoff: date) -> JudgeScores:
    define_as_of(db, project, cutoff)
    sample = {"users": project.llm.judge_sample, "items": ITEMS_PER_GROUP}
    db.execute(f"create temp table pairs as {query('llm/pairs_to_judge')}", sample)
    table = ask(db, project, store, cutoff, "relevance")
    create(db, "judge_scores", "llm/judge_scores")

    shares = db.execute(query("llm/judged_shares")).fetchnumpy()
    groups = {
        "Top of the list": mean_interval(shares["listed"]),
        "Other candidates": mean_interval(shares["other"]),
        "Difference, by user": mean_interval(shares["listed"] - shares["other"]),
    }
    if groups["Top of the list"].users:
        table.figures["judged_relevant_share"] = groups["Top of the list"].mean
    rows: list[dict[str, str | int]] = [
        {
            "Items": name,
            "Judged relevant": f"{share.mean:.1%}",
            "95% interval": f"{share.low:.1%} to {share.high:.1%}" if isfinite(share.low) else "unknown",
            "Users": share.users,
        }
        for name, share in groups.items()
        if share.users
    ]
    [(model, rubric, failed)] = db.execute(
        "select min(model), min(rubric), count(*) filter (not parsed) from judge_scores"
    ).fetchall()
    paragraphs = [
        f"These scores are model-labelled by {model}. They are an opinion, not viewing: they are in no other "
        f"figure, and train nothing. {failed:,} pairs got no answer and are left out.",
        rubric,
    ]
    return JudgeScores(
        **dict(table), paragraphs=paragraphs if model else ["Nobody has a history to judge by."], shares=rows
    )
