"""An LLM's opinion of a sample of candidates, in a project that learns from views. It trains nothing."""

from math import isfinite

from recsys_dagster.llm.asking import ask
from recsys_dagster.packaged import query
from recsys_dagster.sources.as_of import define_as_of
from recsys_dagster.statistics.intervals import mean_interval
from recsys_dagster.store import Build

# For each sampled user: this many from the top of their list, and this many other candidates.
ITEMS_PER_GROUP = 5


def write_judge_scores(build: Build) -> None:
    db = build.db
    define_as_of(db, build.project, build.cutoff)
    sample = {"users": build.project.llm.judge_sample, "items": ITEMS_PER_GROUP}
    db.execute(f"create temp table pairs as {query('llm/pairs_to_judge')}", sample)
    ask(build, "relevance")
    build.create("judge_scores", "llm/judge_scores")

    shares = db.execute("""
        select coalesce(avg(label) filter (listed), 'nan') as listed,
            coalesce(avg(label) filter (not listed), 'nan') as other
        from judge_scores group by user_id""").fetchnumpy()
    groups = {
        "Top of the list": mean_interval(shares["listed"]),
        "Other candidates": mean_interval(shares["other"]),
        "Difference, by user": mean_interval(shares["listed"] - shares["other"]),
    }
    if groups["Top of the list"].users:
        build.figures(judged_relevant_share=groups["Top of the list"].mean)
    rows = [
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
    build.about.facts["sections"] = [
        {
            "title": "LLM judge",
            "paragraphs": paragraphs if model else ["Nobody has a history to judge by."],
            "rows": rows,
        }
    ]
