"""A run holds a lock in the store while it lives, so a killed one can be told from a slow one."""

import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import dagster as dg
from dagster_duckdb import DuckDBResource

from recsys_dagster.orchestration.cutoff_asset import show_tracebacks, user_errors_as_failures
from recsys_dagster.project import load_project
from recsys_dagster.store import Store
from recsys_dagster.store.activity import is_working, working

STORE_TAG = "recsys/store"
REASON_TAG = "recsys/reason"
PRUNE_TAG = "recsys/prune_by"
"""The project file whose `keep_days` is applied when the run ends."""
QUIET_SECONDS = 30
"""A live run is without its lock only for a moment, between two of its events."""


def duckdb_resource(store: Store) -> dg.ResourceDefinition:
    """Return the resource that every asset uses. It lasts as long as the run."""

    @dg.resource(description="In-memory DuckDB connections, to which the store's files are attached.")
    def duckdb(context: dg.InitResourceContext) -> Iterator[DuckDBResource]:
        assert context.instance and context.run
        with ExitStack() as run:
            run.callback(show_tracebacks)
            with user_errors_as_failures():
                run.enter_context(working(store, context.run.run_id))
            context.instance.add_run_tags(context.run.run_id, {STORE_TAG: str(store.home)})
            yield DuckDBResource(database=":memory:")
        if file := context.run.tags.get(PRUNE_TAG):
            from recsys_dagster.upkeep.pruning import prune_if_idle  # slow to import, and few runs need it

            prune_if_idle(load_project(Path(file)), store)

    return duckdb


def belongs_to(run: dg.DagsterRun, instance: dg.DagsterInstance, store: Store) -> bool:
    """An instance may serve other stores. Until a run is tagged, the instance's folder tells."""
    if STORE_TAG in run.tags:
        return run.tags[STORE_TAG] == str(store.home)
    return Path(instance.root_directory).parent == store.home


def killed_runs(instance: dg.DagsterInstance, store: Store) -> list[dg.DagsterRun]:
    """Return this store's runs that Dagster thinks are going on, but whose process is gone."""
    return [
        run
        for run in instance.get_runs(dg.RunsFilter(statuses=[dg.DagsterRunStatus.STARTED]))
        if belongs_to(run, instance, store) and not is_working(store, run.run_id)
    ]


def close_killed_runs(instance: dg.DagsterInstance, store: Store) -> int:
    """Mark killed runs as failed, since each would hold its place in the queue for ever."""
    closed = 0
    for run in killed_runs(instance, store):
        last_events = instance.get_records_for_run(run.run_id, limit=1, ascending=False).records
        if all(time.time() - event.timestamp > QUIET_SECONDS for event in last_events):
            instance.report_run_failed(run, "The run's process was killed. Nothing stored is damaged.")
            closed += 1
    return closed
