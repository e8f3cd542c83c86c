"""Evaluate the daily schedule, and run what it asks for, without the daemon."""

from datetime import UTC, date, datetime

import dagster as dg
from dagster._core.remote_origin import RegisteredCodeLocationOrigin, RemoteRepositoryOrigin
from dagster._core.scheduler import instigation

from recsys_dagster.orchestration.automation import CUTOFF_JOB
from recsys_dagster.orchestration.graph import build_definitions
from recsys_dagster.orchestration.instance import open_instance


def evaluate(workspace, at=None):
    repository = build_definitions(workspace).get_repository_def()
    with open_instance(workspace.store) as instance:
        context = dg.build_schedule_context(instance, at or datetime.now(UTC), repository_def=repository)
        with context:
            return repository.get_schedule_def("daily").evaluate_tick(context)


def tick(workspace, at=None):
    """Return what the schedule asks for, as the reason by cutoff, or why it asks for nothing."""
    result = evaluate(workspace, at)
    asked = {date.fromisoformat(run.partition_key): run.tags["recsys/reason"] for run in result.run_requests}
    return asked or result.skip_message


def follow_schedule(workspace):
    job = build_definitions(workspace).resolve_job_def(CUTOFF_JOB)
    for request in evaluate(workspace).run_requests:
        job.execute_in_process(tags=request.tags, asset_selection=request.asset_selection)


def switch_on(workspace):
    repository = RemoteRepositoryOrigin(RegisteredCodeLocationOrigin("recsys_dagster"), "__repository__")
    state = instigation.InstigatorState(
        repository.get_instigator_origin("daily"),
        instigation.InstigatorType.SCHEDULE,
        instigation.InstigatorStatus.RUNNING,
        instigation.ScheduleInstigatorData("*/10 * * * *"),
    )
    with open_instance(workspace.store) as instance:
        instance.add_instigator_state(state)
