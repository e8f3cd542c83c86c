"""A user's home page."""

from collections.abc import Iterator
from datetime import date

from recsys_dagster.cli.text import plain
from recsys_dagster.delivery.browsing import Browser, browsing
from recsys_dagster.packaged import query
from recsys_dagster.store import Workspace


def shelves_of(tables: Browser, user_id: str, most: int = 100) -> Iterator[str]:
    for heading, titles in tables.db.execute(query("cli/page"), {"user": user_id}).fetchall():
        yield f"  {plain(heading)}\n    {' · '.join(map(plain, titles[:most]))}{' ...' * (len(titles) > most)}"


def sample_page(workspace: Workspace, cutoff: date) -> Iterator[str]:
    """The first page that the report draws."""
    with browsing(workspace.project, workspace.store, cutoff) as tables:
        for (user,) in tables.db.execute("select user_id from sampled_pages limit 1").fetchall():
            yield f"\nOne home page, from `recsys show --user {plain(user)}`:"
            yield from shelves_of(tables, user, most=4)
