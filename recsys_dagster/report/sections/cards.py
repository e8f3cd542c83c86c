"""Neighbours to read, and the card audit."""

from typing import Any

from recsys_dagster.content.audit import audit_cards
from recsys_dagster.content.neighbours import sample_neighbours
from recsys_dagster.store import Build

TITLE = "Do the cards make sense?"
ORDER = 55


def content(build: Build) -> dict[str, Any] | None:
    if not build.project.has_text:
        return None
    return {"titles": sample_neighbours(build.db, count=6), "findings": audit_cards(build.db, build.project)}
