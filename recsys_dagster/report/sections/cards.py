"""Neighbours to read, and the card audit."""

from typing import Any

from recsys_dagster.project import Project
from recsys_dagster.report.card_audit import audit_cards
from recsys_dagster.report.card_neighbours import sample_neighbours
from recsys_dagster.store import (
    Connection,
)

TITLE = "Do the cards make sense?"
ORDER = 55


def content(db: Connection, project: Project) -> dict[str, Any] | None:
    if not project.has_text:
        return None
    return {"titles": sample_neighbours(db, count=6), "findings": audit_cards(db, project)}
