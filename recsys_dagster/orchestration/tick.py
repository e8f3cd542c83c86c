"""One tick of the daily schedule: which runs to ask for, or what it is waiting for."""

from collections.abc import Callable, Sequence
from datetime import date, timedelta

import dagster as dg

from recsys_dagster.delivery.agenda import agenda
from recsys_dagster.delivery.destination import Destination
from recsys_dagster.delivery.publication import why_republish
from recsys_dagster.errors import UserError
from recsys_dagster.orchestration.assets.delivery import PUBLICATION
from recsys_dagster.orchestration.history import CutoffRuns, runs_by_cutoff
from recsys_dagster.orchestration.run_lifetime import STORE_TAG
from recsys_dagster.sources.completeness import whole_through
from recsys_dagster.sources.refresh import refresh_sources
from recsys_dagster.store import Store
from recsys_dagster.store.activity import is_idle
from recsys_dagster.workspace import Workspace


def tick(
    workspace: Workspace, instance: dg.DagsterInstance, today: date
) -> list[dg.RunRequest] | dg.SkipReason:
    project, store = workspace.project, workspace.store
    runs = runs_by_cutoff(instance, store)
    failed = {cutoff for cutoff, its in runs.items() if its.failures}

    def may_start(cutoff: date) -> bool:
        return runs.get(cutoff, CutoffRuns()).may_start()

    try:
        if is_idle(store):  # a run has just read them, and must not have them change under it
            refresh_sources(project, store)
    except UserError:
        # A broken export must not let the published lists run past their rights.
        if republishing := _republishing(workspace, may_start):
            return republishing
        raise
    due = agenda(project, store, today, whole_through(project, store), failed)
    requests = [
        _request(store, cutoff, reason) for cutoff, reason in due.cutoffs.items() if may_start(cutoff)
    ]
    asked = {request.partition_key for request in requests}
    requests += _republishing(workspace, lambda cutoff: str(cutoff) not in asked and may_start(cutoff))
    if requests:
        return requests
    if due.cutoffs:
        return dg.SkipReason(f"Running, or pausing after a failure: {', '.join(map(str, due.cutoffs))}.")
    from recsys_dagster.delivery.upkeep import prune_if_idle  # slow to import, and no run needs it

    prune_if_idle(project, store)
    return dg.SkipReason(due.waiting or f"Up to date through {today - timedelta(days=1)}.")


def _republishing(workspace: Workspace, may_start: Callable[[date], bool]) -> list[dg.RunRequest]:
    project, store = workspace.project, workspace.store
    try:
        latest = Destination(project).latest() if project.publish else None
        reason = latest and may_start(latest.cutoff) and why_republish(project, store, latest)
    except UserError as error:  # the destination is down, or the cutoff's files are gone
        dg.get_dagster_logger().warning(f"The published lists cannot be renewed: {error}")
        return []
    return [_request(store, latest.cutoff, reason, [dg.AssetKey(PUBLICATION)])] if latest and reason else []


def _request(
    store: Store, cutoff: date, reason: str, assets: Sequence[dg.AssetKey] | None = None
) -> dg.RunRequest:
    # Republishing takes seconds and may withdraw a title, so it goes first; then the newest cutoff.
    priority = (date.max if assets else cutoff).toordinal()
    return dg.RunRequest(
        run_key=str(cutoff),
        partition_key=str(cutoff),
        asset_selection=assets,
        tags={STORE_TAG: str(store.home), "recsys/reason": reason, "dagster/priority": str(priority)},
    )
