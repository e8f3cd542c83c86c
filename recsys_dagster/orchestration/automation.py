"""The job, the daily schedule, and the sensor that closes killed runs."""

import dagster as dg

from recsys_dagster.delivery.period import local_date
from recsys_dagster.orchestration.cutoff_asset import user_errors_as_failures
from recsys_dagster.orchestration.run_lifetime import close_killed_runs
from recsys_dagster.orchestration.tick import tick
from recsys_dagster.workspace import Workspace, open_workspace

CUTOFF_JOB = "build_cutoff"


def automation(workspace: Workspace) -> dg.Definitions:
    project, operations = workspace.project, workspace.project.operations
    job = dg.define_asset_job(
        CUTOFF_JOB,
        dg.AssetSelection.all(),
        description=f"Build every asset of one cutoff of `{project.name}`.",
    )

    @dg.schedule(
        job=job,
        description="Build yesterday once it is whole, catch up on missed days, and redo what late rows touch.",
        cron_schedule=f"*/{operations.check_every_minutes} * * * *".replace("*/60", "0"),
        execution_timezone=project.timezone,
        default_status=dg.DefaultScheduleStatus["RUNNING" if operations.unattended else "STOPPED"],
    )
    def daily(context: dg.ScheduleEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
        today = local_date(project, context.scheduled_execution_time)
        with user_errors_as_failures():
            # The file is read again, since `complete_through` or `blocked` may have been edited.
            current = open_workspace(project.file, workspace.store.home)
            states = context.instance.all_instigator_state()
            is_on = any(state.instigator_name == "daily" and state.is_running for state in states)
            return tick(current, context.instance, today, is_on)

    @dg.sensor(
        name="close_killed_runs",
        description="Mark runs whose process is gone as failed, so that they do not block the queue.",
        minimum_interval_seconds=60,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def closer(context: dg.SensorEvaluationContext) -> dg.SkipReason:
        return dg.SkipReason(f"Closed {close_killed_runs(context.instance, workspace.store)} killed runs.")

    return dg.Definitions(jobs=[job], schedules=[daily], sensors=[closer])
