"""Run a cutoff through Dagster from this process."""

import uuid
from collections.abc import Callable, Sequence
from datetime import date

import dagster as dg

from recsys_dagster.errors import UserError
from recsys_dagster.orchestration.assets.delivery import PUBLICATION, TAKE_OVER_TAG
from recsys_dagster.orchestration.automation import CUTOFF_JOB
from recsys_dagster.orchestration.graph import build_definitions
from recsys_dagster.project import Project
from recsys_dagster.store import Workspace
from recsys_dagster.store.damage import damage_explained

QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
# The UI lists a run under its job only if the run names the code location of workspace.yaml.
LOCATION = {".dagster/repository": "__repository__@recsys_dagster"}


def check_cutoff(project: Project, cutoff: date) -> None:
    """Refuse a date that is no partition."""
    if cutoff < project.first_cutoff:
        raise UserError(
            f"The cutoff {cutoff} is before first_cutoff ({project.first_cutoff}) in {project.file}."
        )
    if cutoff >= project.today():
        raise UserError(f"The cutoff {cutoff} has not ended yet in {project.timezone}.")


def run_cutoff(
    workspace: Workspace,
    cutoff: date,
    instance: dg.DagsterInstance | None = None,
    up_to: Sequence[str] = (),
    on_event: Callable[[dg.EventLogEntry], None] = lambda entry: None,
    publish: bool = True,
    take_over: bool = False,
) -> dg.ExecuteInProcessResult:
    """Build every asset of a cutoff, or those in `up_to` and all that they need.

    Without an instance, the run leaves no history.
    """
    check_cutoff(workspace.project, cutoff)
    job = build_definitions(workspace).resolve_job_def(CUTOFF_JOB)
    wanted = dg.AssetSelection.assets(*up_to).upstream() if up_to else dg.AssetSelection.all()
    selection = wanted.resolve(job.asset_layer.asset_graph) - (
        set() if publish else {dg.AssetKey(PUBLICATION)}
    )
    run_id = str(uuid.uuid4())
    if instance:
        instance.add_event_listener(run_id, on_event)
    try:
        with damage_explained(workspace.store, cutoff):
            return job.execute_in_process(
                partition_key=cutoff.isoformat(),
                instance=instance,
                run_id=run_id,
                run_config=QUIET,
                tags=LOCATION | ({TAKE_OVER_TAG: "true"} if take_over else {}),
                asset_selection=list(selection) if up_to or not publish else None,
            )
    except dg.Failure as failure:
        raise UserError(failure.description) from None
    except dg.DagsterResourceFunctionError as error:
        if isinstance(error.user_exception, dg.Failure):
            raise UserError(error.user_exception.description) from None
        raise
    except (SystemExit, EOFError, BrokenPipeError) as error:
        # From a plug-in, these would end the command without a traceback, and the first perhaps with 0.
        raise RuntimeError(f"The run of {cutoff} was ended by {error!r}.") from error
