"""Run a cutoff through Dagster from this process."""

from collections.abc import Sequence
from datetime import date

import dagster as dg

from recsys_dagster.errors import UserError
from recsys_dagster.orchestration.automation import CUTOFF_JOB
from recsys_dagster.orchestration.graph import build_definitions
from recsys_dagster.workspace import Workspace

QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


def run_cutoff(
    workspace: Workspace, cutoff: date, instance: dg.DagsterInstance | None = None, up_to: Sequence[str] = ()
) -> dg.ExecuteInProcessResult:
    """Build every asset of a cutoff, or those in `up_to` and all that they need.

    Without an instance, the run leaves no history.
    """
    project = workspace.project
    if cutoff < project.first_cutoff:
        raise UserError(
            f"The cutoff {cutoff} is before first_cutoff ({project.first_cutoff}) in {project.file}."
        )
    if cutoff >= project.today():
        raise UserError(f"The cutoff {cutoff} has not ended yet in {project.timezone}.")
    job = build_definitions(workspace).resolve_job_def(CUTOFF_JOB)
    selection = (
        dg.AssetSelection.assets(*up_to).upstream().resolve(job.asset_layer.asset_graph) if up_to else None
    )
    try:
        return job.execute_in_process(
            partition_key=cutoff.isoformat(),
            instance=instance,
            run_config=QUIET,
            asset_selection=list(selection) if selection else None,
        )
    except dg.Failure as failure:
        raise UserError(failure.description) from None
