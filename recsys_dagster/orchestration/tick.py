"""One tick of the daily schedule: which runs to ask for, or what it is waiting for.

The UI's preview evaluates a tick for real. So a tick removes nothing, and it archives the sources only
while the schedule is on, when the next tick would do so anyway.
"""

from collections import defaultdict
from contextlib import nullcontext
from datetime import date, timedelta

import dagster as dg

from recsys_dagster.delivery.agenda import Agenda, agenda
from recsys_dagster.delivery.publication import owned_set, renewal_due
from recsys_dagster.errors import UserError
from recsys_dagster.orchestration.assets.delivery import PUBLICATION
from recsys_dagster.orchestration.history import CutoffRuns, runs_by_cutoff
from recsys_dagster.orchestration.run_lifetime import PRUNE_TAG, REASON_TAG, STORE_TAG
from recsys_dagster.sources.completeness import whole_through
from recsys_dagster.sources.refresh import refresh_sources
from recsys_dagster.store import Workspace
from recsys_dagster.store.activity import is_idle, rehearsal
from recsys_dagster.store.damage import damage_explained


def tick(
    workspace: Workspace, instance: dg.DagsterInstance, today: date, is_on: bool
) -> list[dg.RunRequest] | dg.SkipReason:
    project = workspace.project
    runs = defaultdict(CutoffRuns, runs_by_cutoff(instance, workspace.store))
    builds = defaultdict(CutoffRuns, {cutoff: its.of_kind(renewals=False) for cutoff, its in runs.items()})
    failed = {cutoff for cutoff, its in builds.items() if its.failures}
    due, renewal, errors = Agenda({}, None), None, []
    with nullcontext(workspace.store) if is_on else rehearsal(workspace.store) as store:
        try:
            with damage_explained(store):
                if is_idle(workspace.store):  # a run has just read them, and they must not change under it
                    refresh_sources(project, store)
                due = agenda(project, store, today, whole_through(project, store), failed)
        except UserError as error:  # a broken export must not let the published lists run past their rights
            errors.append(error)
        try:
            if project.publish:
                renewal = renewal_due(project, store, owned_set(project, workspace.store))
        except UserError as error:  # nor a destination that is down stop the building
            errors.append(error)

    cutoffs = dict(due.cutoffs)
    if renewal and renewal.needs_build:
        cutoffs.setdefault(renewal.cutoff, renewal.reason)
    requests = [
        _request(workspace, cutoff, reason)
        for cutoff, reason in cutoffs.items()
        if builds[cutoff].may_start()
    ]
    if renewal and not renewal.needs_build:
        its = runs[renewal.cutoff]
        comes_with_a_build = its.is_running or renewal.cutoff in cutoffs.keys() - failed
        if its.of_kind(renewals=True).may_start() and not comes_with_a_build:
            requests.append(_request(workspace, renewal.cutoff, renewal.reason, only_publish=True))
        cutoffs.setdefault(renewal.cutoff, renewal.reason)
    if requests:
        return requests
    if errors:
        raise errors[0]
    if cutoffs:
        return dg.SkipReason(f"Running, or pausing after a failure: {', '.join(map(str, cutoffs))}.")
    return dg.SkipReason(due.waiting or f"Up to date through {today - timedelta(days=1)}.")


def _request(workspace: Workspace, cutoff: date, reason: str, only_publish: bool = False) -> dg.RunRequest:
    # Republishing takes seconds and may withdraw a title, so it goes first; then the newest cutoff.
    priority = (date.max if only_publish else cutoff).toordinal()
    tags = {STORE_TAG: str(workspace.store.home), REASON_TAG: reason, "dagster/priority": str(priority)}
    if workspace.project.operations.keep_days is not None:
        tags[PRUNE_TAG] = str(workspace.project.file)
    return dg.RunRequest(
        run_key=f"publish {cutoff}" if only_publish else str(cutoff),
        partition_key=str(cutoff),
        asset_selection=[dg.AssetKey(PUBLICATION)] if only_publish else None,
        tags=tags,
    )
