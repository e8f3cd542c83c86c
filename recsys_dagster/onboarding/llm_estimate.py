"""What a run would ask of the LLM, for `recsys check`. Nothing is sent."""

from datetime import date

from recsys_dagster.content.template import card_sql
from recsys_dagster.llm.endpoint import LONGEST_TEXT
from recsys_dagster.llm.judge_scores import ITEMS_PER_GROUP
from recsys_dagster.llm.rubric import Job, load_rubric
from recsys_dagster.project import Project
from recsys_dagster.ranking.llm_labels import OUTSIDE_SAMPLE
from recsys_dagster.retrieval.routes import labelled_depth
from recsys_dagster.store import Connection, Store

CHARACTERS_PER_TOKEN = 4  # in English
HISTORY_CHARACTERS = 300
REPLY_TOKENS = {"interest": 8, "relevance": 8, "enrichment": 80}


def estimate_lines(db: Connection, project: Project, store: Store, cutoff: date) -> list[str]:
    """Return a line for each job that the project gives an LLM. `items_now` and `users_now` are defined."""
    llm = project.llm
    if not project.has_text or (project.learns_from_views and not llm.enrich and not llm.judge_sample):
        return []
    [(items, card)] = db.execute(f"""
        select count(*), coalesce(avg(length(left({card_sql(project)}, {LONGEST_TEXT}))), 0)
        from items_now where not withdrawn""").fetchall()
    jobs: dict[Job, tuple[int, float]] = {}
    if not project.learns_from_views:
        [(users, profile)] = db.execute(
            f"select count(profile), coalesce(avg(length(left(profile, {LONGEST_TEXT}))), 0) from users_now"
        ).fetchall()
        users, depth = min(users, project.labels.max_users), min(labelled_depth(project), items)
        jobs["interest"] = (
            users * depth + round(users / 5) * min(OUTSIDE_SAMPLE, items - depth),
            profile + card,
        )
    elif llm.judge_sample:
        jobs["relevance"] = (llm.judge_sample * 2 * ITEMS_PER_GROUP, HISTORY_CHARACTERS + card)
    if llm.enrich:
        jobs["enrichment"] = (min(items, llm.max_enriched), card)
    return [_line(project, job, *size) for job, size in jobs.items()]


def _line(project: Project, job: Job, calls: int, characters: float) -> str:
    llm, rubric = project.llm, load_rubric(project, job)
    prompt = round(calls * (characters + len(rubric.instructions)) / CHARACTERS_PER_TOKEN, -2)
    completion = calls * REPLY_TOKENS[job]
    size = f"about {calls:,} calls, with {prompt:,.0f} prompt and {completion:,} completion tokens"
    if not llm.base_url:
        local = f"{llm.local_model} answers on this machine, and no text leaves it"
        return f"LLM ({job}): {local}. An endpoint would get {size}."
    budget = "OVER the budget, so it needs several runs" if calls > llm.max_requests else "within the budget"
    return (
        f"LLM ({job}): a first cutoff sends {llm.model} {size}, besides any reasoning; recorded replies are "
        f"not asked for again. That is {budget} ([llm] max_requests = {llm.max_requests})."
    )
