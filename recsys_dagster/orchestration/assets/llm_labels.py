"""A ranker that an LLM teaches."""

from datetime import date
from functools import partial

from recsys_dagster.llm.asking import answers_check, judge_version
from recsys_dagster.llm.verdicts import verdicts_version
from recsys_dagster.orchestration.cutoff_asset import cutoff_asset
from recsys_dagster.project import Project
from recsys_dagster.ranking.llm_labels import write_labelled_pairs, write_labels
from recsys_dagster.ranking.llm_ranker import write_imitating_ranker
from recsys_dagster.ranking.trained import TrainedRanker
from recsys_dagster.store import Connection, Store, Table

llm_asset = partial(cutoff_asset, when=lambda project: not project.learns_from_views)


@llm_asset(
    group="llm",
    checks=[answers_check("block")],
    also_reads=lambda project, store: [judge_version(project, "interest"), verdicts_version(store)],
)
def llm_labels(
    db: Connection,
    project: Project,
    store: Store,
    cutoff: date,
    item_cards: Table,
    eligible_items: Table,
    user_histories: Table,
    readers: Table,
    candidates: Table,
) -> Table:
    """Whether an LLM thinks that each user is interested in each candidate. A failure is null, never 0."""
    return write_labels(db, project, store, cutoff)


@llm_asset(group="ranking")
def training_set(db: Connection, item_embeddings: Table, readers: Table, llm_labels: Table) -> Table:
    """The labelled candidates of the training users, with both vectors. A person's verdict overrides a label."""
    return write_labelled_pairs(db, llm_labels)


@llm_asset(group="ranking")
def ranker(db: Connection, project: Project, training_set: Table) -> TrainedRanker:
    """LambdaMART on the two vectors and their cosine. It imitates the LLM."""
    return write_imitating_ranker(db, project)
