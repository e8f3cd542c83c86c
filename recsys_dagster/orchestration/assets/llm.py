"""The LLM's side jobs. Both are opt-in, and a failure of either leaves the day's lists standing."""

from recsys_dagster.content.template import template_version
from recsys_dagster.llm.asking import answers_check, judge_version
from recsys_dagster.llm.enrichment import write_enrichment
from recsys_dagster.llm.judge_scores import write_judge_scores
from recsys_dagster.orchestration.cutoff_asset import cutoff_asset
from recsys_dagster.store import Build


@cutoff_asset(
    group="llm",
    inputs=["catalog", "views", "eligible_items"],
    settings=["items", "users", "embedding", "llm"],
    checks=[answers_check("warn")],
    when=lambda project: project.llm.enrich and project.has_text,
    also_reads=lambda build: [judge_version(build, "enrichment"), template_version(build.project)],
)
def item_enrichment(build: Build) -> None:
    """A generated description, tags, themes and mood for thin, new and little-watched items."""
    write_enrichment(build)


@cutoff_asset(
    group="llm",
    inputs=["catalog", "item_cards", "user_histories", "candidates", "recommendations"],
    settings=["items", "users", "llm"],
    checks=[answers_check("warn")],
    when=lambda project: project.llm.judge_sample > 0 and project.learns_from_views and project.has_text,
    also_reads=lambda build: judge_version(build, "relevance"),
)
def judge_scores(build: Build) -> None:
    """Whether an LLM finds a sample of candidates relevant. It is reported apart from viewing metrics."""
    write_judge_scores(build)
