"""What Dagster's history says of each cutoff."""

import time
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date, timedelta
from itertools import takewhile

import dagster as dg

from recsys_dagster.orchestration.assets.delivery import PUBLICATION
from recsys_dagster.orchestration.run_lifetime import belongs_to, killed_runs
from recsys_dagster.store import Store

RUNS_READ = 500
FIRST_PAUSE, LONGEST_PAUSE = timedelta(minutes=5), timedelta(hours=2)


@dataclass
class CutoffRuns:
    records: list[dg.RunRecord] = field(default_factory=list)
    """Newest first."""

    @property
    def is_running(self) -> bool:
        # A shell run that is killed as it begins stays NOT_STARTED, and waits for nothing.
        waiting = (record.dagster_run for record in self.records if not record.dagster_run.is_finished)
        return any(run.status != dg.DagsterRunStatus.NOT_STARTED for run in waiting)

    @property
    def failures(self) -> int:
        """How many of the last runs failed in a row."""
        return len(list(takewhile(lambda record: record.dagster_run.is_failure_or_canceled, self.records)))

    def of_kind(self, renewals: bool) -> CutoffRuns:
        """Return the runs that only published, or the others. One kind's failures must not pause the other."""
        alone = {dg.AssetKey(PUBLICATION)}
        return CutoffRuns(
            [one for one in self.records if (one.dagster_run.asset_selection == alone) == renewals]
        )

    def may_start(self) -> bool:
        """A cutoff runs once at a time. The first retry is at once; then the pause doubles."""
        if self.is_running or self.failures < 2:
            return not self.is_running
        pause = min(FIRST_PAUSE * 2 ** min(self.failures - 2, 10), LONGEST_PAUSE)
        return time.time() - self.records[0].update_timestamp.timestamp() >= pause.total_seconds()


def runs_by_cutoff(instance: dg.DagsterInstance, store: Store) -> dict[date, CutoffRuns]:
    """Return the recent runs of each cutoff, however they were launched."""
    runs: dict[date, CutoffRuns] = defaultdict(CutoffRuns)
    for record in instance.get_run_records(limit=RUNS_READ):
        partition = record.dagster_run.tags.get("dagster/partition")
        if partition and belongs_to(record.dagster_run, instance, store):
            runs[date.fromisoformat(partition)].records.append(record)
    return dict(runs)


def troubled_cutoffs(instance: dg.DagsterInstance, store: Store) -> dict[date, str]:
    """Return the cutoffs whose last run has not succeeded, each with its state."""
    killed = {run.run_id for run in killed_runs(instance, store)}
    states = {}
    for cutoff, runs in runs_by_cutoff(instance, store).items():
        last = runs.records[0].dagster_run
        if last.run_id in killed:
            states[cutoff] = "failed: the process was killed"
        elif runs.failures:
            states[cutoff] = f"failed: {_cause(instance, last)}"
        elif not last.is_finished and runs.is_running:
            states[cutoff] = "running"
    return states


def _cause(instance: dg.DagsterInstance, run: dg.DagsterRun) -> str:
    kinds = {dg.DagsterEventType.STEP_FAILURE, dg.DagsterEventType.RUN_FAILURE}
    for entry in instance.all_logs(run.run_id, of_type=kinds):
        event = entry.get_dagster_event()
        if event.is_step_failure and (failure := event.step_failure_data.user_failure_data):
            return str(failure.description)
        return str(event.message)
    return "it was cancelled"
