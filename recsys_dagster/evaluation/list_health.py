"""What can be said of lists before anyone has seen them."""

from recsys_dagster.evaluation.scorecard import Listed
from recsys_dagster.packaged import query
from recsys_dagster.store import (
    Connection,
    fetch_rows,
    fetch_value,
)
from recsys_dagster.store.queries import Row

SAMPLE = 5_000
MEANINGS = {
    "coverage": "The share of eligible titles that are in some list.",
    "top_title_share": "The share of lists that hold the most listed title.",
    "concentration": "The share of all places that go to one list's worth of the most listed titles.",
    "novelty": "How little viewed the listed titles are, in bits: each bit halves the audience.",
    "diversity": "How unlike two titles of one list are in genre, from 0 (alike) to 1 (nothing shared).",
    "genre_fit": "How far a list's mix of genres overlaps that of its user's history.",
    "same_list_share": "The share of users who get the commonest list, in any order.",
}


def in_words(name: str, value: float | None) -> str:
    """
    >>> in_words("coverage", 0.125), in_words("novelty", 3)
    ('12.5%', '3.00')
    """
    if value is None:
        return "–"
    return f"{value:.2f}" if name in ("novelty", "diversity") else f"{value:.1%}"


def eligible_titles(db: Connection) -> int:
    return fetch_value(db, "select count(distinct series) from eligible_items")


def write_list_health(db: Connection, lists: str, list_size: int) -> list[Row]:
    """Store and return the health of the query `lists`, which has `system`, `user_code` and `title_code`."""
    parameters = {"list_size": list_size, "eligible": eligible_titles(db)}
    db.execute(
        f"create table list_health as {query('evaluation/list_health').format(lists=lists)}", parameters
    )
    return fetch_rows(db, "from list_health")


def count_listed(db: Connection, list_size: int) -> Listed:
    return Listed(**fetch_rows(db, query("evaluation/listed"), size=list_size)[0])
