"""The home page: how much it foresaw, what pins and quotas cost, and a few users' own."""

from itertools import groupby
from operator import itemgetter
from typing import Any
from zlib import crc32

from recsys_dagster.evaluation.page_metrics import POPULAR, REACH
from recsys_dagster.store import Connection, Table, fetch_rows

TITLE = "What does the home page show?"
ORDER = 45
COLOURS = 6  # of page.css


def content(db: Connection, page_metrics: Table | None, shelves: Table | None) -> dict[str, Any] | None:
    if not page_metrics:
        return None
    figures = fetch_rows(db, "from page_metrics")
    cards = fetch_rows(db, "from sampled_pages") if shelves else []
    for card in cards:
        card["colour"] = crc32((card["genre"] or "").encode()) % COLOURS
    people = {
        user: [list(shelf) for _, shelf in groupby(own, itemgetter("shelf_rank"))]
        for user, own in groupby(cards, itemgetter("user_id"))
    }
    if not (figures or people):
        return None
    return {
        "reach": next((row for row in figures if row["baseline"] == POPULAR), None),
        "titles": page_metrics.figures.get("titles on a page"),
        "costs": [row | {"is_page": row["metric"] == REACH} for row in figures if row["baseline"] != POPULAR],
        "people": people,
    }
