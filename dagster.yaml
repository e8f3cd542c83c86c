# Dagster's settings. `recsys` copies this file to RECSYS_HOME/dagster once; edit that copy.
telemetry:
  enabled: false
nux:
  enabled: false
concurrency:
  runs:
    # One run uses every core it is given: see [runtime] in the project file.
    max_concurrent_runs: 1
run_queue:
  # By default, a run that is launched from the UI waits up to five seconds to start.
  dequeue_interval_seconds: 1
run_monitoring:
  # Frees the queue of runs that never start. The `close_killed_runs` sensor does so for killed ones.
  enabled: true
retention:
  schedule:
    purge_after_days:
      skipped: 14
  sensor:
    purge_after_days:
      skipped: 1
