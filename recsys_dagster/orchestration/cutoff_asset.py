"""Declare an asset that is built once per cutoff, and turn it into a Dagster asset."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from typing import Any

import dagster as dg
from dagster_duckdb import DuckDBResource

from recsys_dagster.errors import UserError
from recsys_dagster.machine_errors import machine_errors_explained
from recsys_dagster.orchestration.metadata import check_results, check_specs, table_metadata
from recsys_dagster.packaged import code_version
from recsys_dagster.project import Project
from recsys_dagster.store import Build
from recsys_dagster.store.checks import RejectedError
from recsys_dagster.store.connection import configure
from recsys_dagster.store.recipe import Recipe
from recsys_dagster.workspace import Workspace


def cutoff_asset(
    *, group: str, inputs: Sequence[str], name: str | None = None, **options: Any
) -> Callable[[Callable[[Build], None]], Recipe]:
    """Make a function that fills a Build into a Recipe, whose fields are the options."""
    return lambda write: Recipe(name or write.__name__, write, group, inputs, **options)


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


def dagster_asset(recipe: Recipe, workspace: Workspace) -> dg.AssetsDefinition:
    project, store = workspace.project, workspace.store

    @dg.asset(
        name=recipe.name,
        description=" ".join((recipe.write.__doc__ or "").split()),
        group_name=recipe.group,
        deps=list(recipe.inputs),
        partitions_def=cutoff_partitions(project),
        code_version=code_version(),
        check_specs=check_specs(recipe.name, recipe.checks),
        kinds={"duckdb"},
    )
    def asset(context: dg.AssetExecutionContext, duckdb: DuckDBResource):  # type: ignore[no-untyped-def]
        cutoff = date.fromisoformat(context.partition_key)
        with user_errors_as_failures(), duckdb.get_connection() as db, db:
            try:
                about, reused = recipe.materialise(configure(db, project), project, store, cutoff)
            except RejectedError as rejection:
                yield from check_results(recipe.name, recipe.checks, rejection.problems)
                raise
            yield dg.MaterializeResult(
                metadata=table_metadata(about, store.path(recipe.name, cutoff), reused),
                data_version=dg.DataVersion(about.fingerprint),
                check_results=check_results(recipe.name, recipe.checks, about.problems),
            )
            if blockers := recipe.blockers(about):
                raise UserError(" ".join(blockers))

    return asset
