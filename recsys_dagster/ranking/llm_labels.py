"""The LLM as a source of labels: one for each candidate of each labelled user."""

from datetime import date

from recsys_dagster.errors import UserError
from recsys_dagster.llm.asking import ask
from recsys_dagster.llm.verdicts import define_verdicts
from recsys_dagster.packaged import query
from recsys_dagster.project import Project
from recsys_dagster.store import Connection, Store, Table, create, fetch_value

# Items per held-out user that are labelled although they were not retrieved, to estimate what is missed.
OUTSIDE_SAMPLE = 20


def write_labels(db: Connection, project: Project, store: Store, cutoff: date) -> Table:
    create(db, "outside_sample", "ranking/outside_sample", size=OUTSIDE_SAMPLE)
    db.execute(f"create temp table pairs as {query('ranking/pairs_to_label')}")
    table = ask(db, project, store, cutoff, "interest")
    define_verdicts(db, store)
    create(db, "llm_labels", "ranking/llm_labels")
    create(db, "earlier_labels", "ranking/earlier_labels")
    table.figures["audited"] = fetch_value(db, "select count(audit_verdict) from llm_labels")
    if (share := fetch_value(db, "select avg(label) from llm_labels where retrieved")) is not None:
        table.figures["positive_share"] = share
    return table


def write_labelled_pairs(db: Connection, labels: Table) -> Table:
    # A run stops at failed labels by itself; this is for someone who materialises the training set alone.
    for problem in filter(None, labels.problems.values()):
        raise UserError(f"llm_labels failed its check. {problem}")
    create(db, "training_set", "ranking/llm_training_set")
    counts = "select count(distinct user_id), count(*) filter (label = 1) from training_set"
    [(users, positives)] = db.execute(counts).fetchall()
    return Table(private=["user_vector"], figures={"users": users, "positives": positives})
