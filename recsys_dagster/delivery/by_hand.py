"""Republishing and rolling back, outside a run."""

from collections.abc import Callable
from datetime import date

from recsys_dagster.delivery.publication import owned_set, publish, why_rebuild
from recsys_dagster.delivery.silence import dead_export
from recsys_dagster.errors import UserError
from recsys_dagster.sources.refresh import refresh_sources
from recsys_dagster.sources.results import stored_sources
from recsys_dagster.store import Workspace
from recsys_dagster.store.activity import working
from recsys_dagster.store.damage import damage_explained
from recsys_dagster.store.reading import latest_cutoff
from recsys_dagster.store.serving_log import publications


def publish_by_hand(
    workspace: Workspace,
    cutoff: date | None,
    build: Callable[[date], object],
    *,
    allow_fewer_users: bool,
    as_last_read: bool,
    take_over: bool,
) -> list[str]:
    """Read the sources, publish, and return what to tell the person. `build` makes a cutoff's lists."""
    project, store = workspace.project, workspace.store
    latest = owned_set(project, store, take_over).manifest
    recorded = [entry["cutoff"] for entry in publications(store)]
    cutoff = cutoff or (latest.cutoff if latest else recorded[-1] if recorded else latest_cutoff(store))
    notes = []
    with working(store), damage_explained(store, cutoff):
        try:
            if not as_last_read:
                refresh_sources(project, store)
        except UserError as error:
            raise UserError(f"{error} To publish with the rows last read, add --as-last-read.") from None
        is_known = cutoff in store.cutoffs("recommendations") or (latest and cutoff == latest.cutoff)
        if is_known and not as_last_read and (reason := why_rebuild(project, store, cutoff)):
            build(cutoff)
            notes.append(f"{reason} So the cutoff was built again.")
        notes += publish(project, store, cutoff, True, allow_fewer_users, take_over).notes
    newest = latest_cutoff(store)
    if cutoff < newest and not dead_export(project, stored_sources(project, store).get("views"), newest):
        notes.append(f"A newer cutoff is built: `recsys publish --cutoff {newest}` puts it in force.")
    return notes
