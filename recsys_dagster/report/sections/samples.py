"""A few users, with what is known of them and the list that they get."""

from typing import Any

from recsys_dagster.packaged import query
from recsys_dagster.report.results import Row, rows
from recsys_dagster.store import Build, literal

TITLE = "Why did this user get this title?"
ORDER = 50
PEOPLE = 4
SHOWN = 10


def content(build: Build) -> dict[str, Any] | None:
    people = _viewers(build) if build.project.learns_from_views else _readers(build)
    return {"people": people} if people else None


def _viewers(build: Build) -> list[Row]:
    people = rows(build, query("evaluation/sample_viewers"), people=PEOPLE)
    if not people:
        return []
    named = f"user_id in ({', '.join(literal(person['user_id']) for person in people)})"
    found = rows(
        build,
        query("evaluation/sample_titles").format(named=named),
        shown=min(SHOWN, build.project.list_size),
    )
    return _with_titles(people, found)


def _readers(build: Build) -> list[Row]:
    """Held-out users come first: the ranker has seen the others' labels."""
    people = rows(
        build,
        f"""select user_id, profile from readers where profile is not null
            order by split = 'test' desc, md5(user_id) limit {PEOPLE}""",
    )
    found = rows(
        build, query("evaluation/sample_articles"), users=[one["user_id"] for one in people], shown=SHOWN
    )
    return _with_titles(people, found)


def _with_titles(people: list[Row], titles: list[Row]) -> list[Row]:
    for person in people:
        own = [title for title in titles if title["user_id"] == person["user_id"]]
        person |= {
            part: [title for title in own if title["part"] == part] for part in ("history", "listed", "next")
        }
    return people
