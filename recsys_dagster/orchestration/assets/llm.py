"""The LLM's side jobs. Both are opt-in, and a failure of either leaves the day's lists standing."""

from datetime import date

from recsys_dagster.content.template import template_version
from recsys_dagster.llm.asking import answers_check, judge_version
from recsys_dagster.llm.enrichment import write_enrichment
from recsys_dagster.llm.judge_scores import JudgeScores, write_judge_scores
from recsys_dagster.orchestration.cutoff_asset import cutoff_asset
from recsys_dagster.project import Project
from recsys_dagster.store import Connection, SourceTable, Store, Table


@cutoff_asset(
    group="llm",
    checks=[answers_check("warn")],
    when=lambda project: project.llm.enrich and project.has_text,
    also_reads=lambda project: [judge_version(project, "enrichment"), template_version(project)],
)
def item_enrichment(
    db: Connection,
    project: Project,
    store: Store,
    cutoff: date,
    catalog: SourceTable,
    views: SourceTable | None,
    eligible_items: Table,
) -> Table:
    """A generated description, tags, themes and mood for thin, new and little-watched items."""
    return write_enrichment(db, project, store, cutoff)


@cutoff_asset(
    group="llm",
    checks=[answers_check("warn")],
    when=lambda project: project.llm.judge_sample and project.learns_from_views and project.has_text,
    also_reads=lambda project: judge_version(project, "relevance"),
)
def judge_scores(
    db: Connection,
    project: Project,
    store: Store,
    cutoff: date,
    catalog: SourceTable,
    item_cards: Table,
    user_histories: Table,
    candidates: Table,
    recommendations: Table,
) -> JudgeScores:
    """Whether an LLM finds a sample of candidates relevant. It is reported apart from viewing metrics."""
    return write_judge_scores(db, project, store, cutoff)
