"""Republishing and rolling back, outside a run."""

from datetime import date

from recsys_dagster.delivery.destination import Destination
from recsys_dagster.delivery.publication import publish
from recsys_dagster.errors import UserError
from recsys_dagster.sources.refresh import refresh_sources
from recsys_dagster.store.activity import working
from recsys_dagster.store.reading import latest_cutoff
from recsys_dagster.workspace import Workspace


def publish_by_hand(
    workspace: Workspace, cutoff: date | None, allow_fewer_users: bool, as_last_read: bool
) -> list[str]:
    """Read the sources, publish, and return what to tell the person."""
    project, store = workspace.project, workspace.store
    latest = Destination(project).latest()
    newest = latest_cutoff(store)
    cutoff = cutoff or (latest.cutoff if latest else newest)
    with working(store):
        try:
            if not as_last_read:
                refresh_sources(project, store)
        except UserError as error:
            raise UserError(f"{error} To publish with the rows last read, add --as-last-read.") from None
        notes = publish(project, store, cutoff, by_hand=True, allow_fewer_users=allow_fewer_users).notes
    if cutoff < newest:
        notes.append(f"A newer cutoff is built: `recsys publish --cutoff {newest}` puts it in force.")
    return notes
