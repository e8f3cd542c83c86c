"""How much of what users viewed next was on their page, and what pins and quotas cost."""

from copy import copy
from datetime import date, timedelta

import numpy as np
import pyarrow as pa

from recsys_dagster.dataset.barred import define_barred
from recsys_dagster.dataset.eligibility import USERS_AND_NEWCOMERS, define_item_rules
from recsys_dagster.evaluation.comparison import score_lists
from recsys_dagster.evaluation.list_health import SAMPLE
from recsys_dagster.evaluation.outcomes import define_series_of
from recsys_dagster.evaluation.scorecard import HEADLINE_K
from recsys_dagster.lists.blocking import define_blocked
from recsys_dagster.lists.editing import Editor, Lists
from recsys_dagster.lists.shelves.rules import define_pages
from recsys_dagster.packaged import query
from recsys_dagster.project import Project
from recsys_dagster.ranking.trained import TrainedRanker
from recsys_dagster.retrieval.simple_orders import FIRST_GUESS
from recsys_dagster.statistics.intervals import paired_interval
from recsys_dagster.store import Connection, Table, append, create, fetch_value, identifier

PEOPLE = 3
SCHEMA = pa.schema(
    {
        **dict.fromkeys(("metric", "baseline"), pa.string()),
        **dict.fromkeys(("value", "baseline_value", "difference", "low", "high"), pa.float64()),
        "users": pa.int64(),
    }
)
REACH, POPULAR, UNEDITED = "views on the page", "as many popular titles", "without pins and quotas"


def write_page_metrics(db: Connection, project: Project, cutoff: date, ranker: TrainedRanker) -> Table:
    """On a sample of users, under the pins and quotas of the day after the cutoff."""
    define_item_rules(db, project, cutoff, people=USERS_AND_NEWCOMERS)
    define_blocked(db, project)
    define_barred(db, project, cutoff)
    define_series_of(db, project, cutoff)
    db.execute(query("evaluation/page_sample").format(sample=SAMPLE))
    editor = Editor(db, project, cutoff, day=cutoff + timedelta(days=1), known_on=cutoff)
    is_scored, table = fetch_value(db, "select count(*) > 0 from scored"), Table()
    compared: dict[tuple[str, str], tuple[np.ndarray, np.ndarray]] = {}
    if is_scored and editor.acts_on(None):
        k, edited = (
            min(HEADLINE_K, project.list_size),
            editor.edit(Lists("from scored_rows", project.list_size), "edited"),
        )
        db.execute(f"create temp view with_edits as {edited}")
        compared[f"ndcg@{k}", UNEDITED] = (
            score_lists(db, "with_edits", k).ndcg,
            score_lists(db, "scored_rows", k).ndcg,
        )
    if project.shelves:
        reach = _reach(db, project, ranker, editor)
        create(db, "sampled_pages", "evaluation/sampled_pages", people=PEOPLE)
        if is_scored:
            compared[REACH, POPULAR] = reach["page"], reach["popular"]
            table.figures = {
                REACH: float(reach["page"].mean()),
                "titles on a page": float(reach["titles"].mean()),
            }
        if is_scored and any(editor.acts_on(shelf.name) for shelf in project.shelves):
            (idle := copy(editor)).pins, idle.quotas = [], []
            compared[REACH, UNEDITED] = reach["page"], _reach(db, project, ranker, idle)["page"]
    rows = [
        dict(
            zip(
                SCHEMA.names,
                (*names, ours.mean(), theirs.mean(), *paired_interval(ours, theirs)),
                strict=True,
            )
        )
        for names, (ours, theirs) in compared.items()
    ]
    append(db, "page_metrics", pa.Table.from_pylist(rows, SCHEMA))
    return table


def _reach(db: Connection, project: Project, ranker: TrainedRanker, editor: Editor) -> dict[str, np.ndarray]:
    define_pages(db, project, editor, wanted="user_id in (select user_id from page_users)")
    popularity = identifier(ranker.best_popularity or FIRST_GUESS)
    return db.execute(query("evaluation/page_reach").format(popularity=popularity)).fetchnumpy()
