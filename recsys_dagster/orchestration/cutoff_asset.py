"""Declare an asset that is built once per cutoff, and turn it into a Dagster asset."""

import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from datetime import date
from typing import Any

import dagster as dg
from dagster_duckdb import DuckDBResource

from recsys_dagster.digests import digest
from recsys_dagster.errors import UserError
from recsys_dagster.machine_errors import machine_errors_explained
from recsys_dagster.orchestration.metadata import check_results, check_specs, table_metadata
from recsys_dagster.project import Project
from recsys_dagster.store import Table, Workspace
from recsys_dagster.store.checks import RejectedError
from recsys_dagster.store.damage import damage_explained
from recsys_dagster.store.recipe import Recipe


def cutoff_asset(name: str | None = None, **options: Any) -> Callable[[Callable[..., Table]], Recipe]:
    """Make a function into a Recipe, whose fields are the options."""
    return lambda write: Recipe(name or write.__name__, write, **options)


def cutoff_partitions(project: Project) -> dg.DailyPartitionsDefinition:
    return dg.DailyPartitionsDefinition(
        start_date=project.first_cutoff.isoformat(), timezone=project.timezone
    )


def show_tracebacks() -> None:
    """Undo what a user's error hid, so that a later bug keeps its traceback."""
    vars(sys).pop("tracebacklimit", None)


@contextmanager
def user_errors_as_failures() -> Iterator[None]:
    """Fail the step with the message alone."""
    show_tracebacks()
    try:
        with machine_errors_explained():
            yield
    except UserError as error:
        sys.tracebacklimit = 0  # Dagster logs a Failure's stack, and has no setting against it
        raise dg.Failure(str(error), metadata={"user_error": True}, allow_retries=False) from None


def dagster_asset(recipe: Recipe, workspace: Workspace, assets: Collection[str]) -> dg.AssetsDefinition:
    project, store = workspace.project, workspace.store

    @dg.asset(
        name=recipe.name,
        description=" ".join((recipe.write.__doc__ or "").split()),
        group_name=recipe.group,
        deps=recipe.inputs(assets),
        partitions_def=cutoff_partitions(project),
        code_version=digest(recipe.code),
        check_specs=check_specs(recipe.name, recipe.checks),
        kinds={"duckdb"},
    )
    def asset(context: dg.AssetExecutionContext, duckdb: DuckDBResource):  # type: ignore[no-untyped-def]
        cutoff = date.fromisoformat(context.partition_key)
        with user_errors_as_failures(), damage_explained(store, cutoff), duckdb.get_connection() as db, db:
            try:
                table, reused = recipe.materialise(db, project, store, cutoff, assets)
            except RejectedError as rejection:
                yield from check_results(recipe.name, recipe.checks, rejection.problems)
                raise
            yield dg.MaterializeResult(
                metadata=table_metadata(table, store.path(recipe.name, cutoff), reused),
                data_version=dg.DataVersion(table.fingerprint),
                check_results=check_results(recipe.name, recipe.checks, table.problems),
            )
            if blockers := recipe.blockers(table):
                raise UserError(" ".join(blockers))

    return asset
