"""Assets, jobs and schedules: the only code that imports Dagster."""
