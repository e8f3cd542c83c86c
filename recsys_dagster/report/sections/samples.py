"""A few users, with what is known of them and the list that they get."""

from typing import Any

from recsys_dagster.packaged import query
from recsys_dagster.project import Project
from recsys_dagster.report.results import Row
from recsys_dagster.store import (
    Connection,
    Table,
    fetch_rows,
    literal,
)

TITLE = "Why did this user get this title?"
ORDER = 50
PEOPLE = 4
SHOWN = 10


def content(db: Connection, project: Project, readers: Table | None) -> dict[str, Any] | None:
    people = _readers(db) if readers else _viewers(db, project.list_size)
    return {"people": people} if people else None


def _viewers(db: Connection, list_size: int) -> list[Row]:
    people = fetch_rows(db, query("report/sample_viewers"), people=PEOPLE)
    if not people:
        return []
    named = f"user_id in ({', '.join(literal(person['user_id']) for person in people)})"
    found = fetch_rows(
        db,
        query("report/sample_titles").format(named=named),
        shown=min(SHOWN, list_size),
    )
    return _with_titles(people, found)


def _readers(db: Connection) -> list[Row]:
    people = fetch_rows(db, query("report/sample_readers"), people=PEOPLE)
    found = fetch_rows(
        db, query("report/sample_articles"), users=[one["user_id"] for one in people], shown=SHOWN
    )
    return _with_titles(people, found)


def _with_titles(people: list[Row], titles: list[Row]) -> list[Row]:
    for person in people:
        own = [title for title in titles if title["user_id"] == person["user_id"]]
        person |= {
            part: [title for title in own if title["part"] == part] for part in ("history", "listed", "next")
        }
    return people
