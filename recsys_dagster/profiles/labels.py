"""The LLM's label for each candidate of each labelled user."""

from recsys_dagster.llm.asking import ask
from recsys_dagster.llm.verdicts import define_verdicts
from recsys_dagster.packaged import query
from recsys_dagster.store import Build


def write_labels(build: Build) -> None:
    build.db.execute(f"create temp table pairs as {query('profiles/pairs_to_label')}")
    ask(build, "interest")
    define_verdicts(build.db, build.store)
    build.create("llm_labels", "profiles/llm_labels")
    build.create("earlier_labels", "profiles/earlier_labels")
    build.figures(
        positive_share=build.value("select avg(label) from llm_labels where retrieved"),
        audited=build.value("select count(audit_verdict) from llm_labels"),
    )
