"""The assets and edges that a project file calls for."""

import pkgutil
import sys
from importlib import import_module

import dagster as dg

from recsys_dagster.errors import UserError
from recsys_dagster.machine_errors import machine_errors_explained
from recsys_dagster.orchestration import assets
from recsys_dagster.orchestration.assets.delivery import publication_asset
from recsys_dagster.orchestration.assets.sources import source_assets, source_names
from recsys_dagster.orchestration.automation import automation
from recsys_dagster.orchestration.cutoff_asset import dagster_asset
from recsys_dagster.orchestration.run_lifetime import duckdb_resource
from recsys_dagster.project import Project
from recsys_dagster.store.recipe import Recipe
from recsys_dagster.workspace import Workspace, open_workspace


def recipes(project: Project) -> list[Recipe]:
    """Return the project's cutoff assets."""
    modules = [
        import_module(found.name) for found in pkgutil.iter_modules(assets.__path__, f"{assets.__name__}.")
    ]
    declared = [value for module in modules for value in vars(module).values() if isinstance(value, Recipe)]
    return [recipe for recipe in declared if recipe.when(project)]


def build_definitions(workspace: Workspace) -> dg.Definitions:
    wanted = recipes(workspace.project)
    names = {*source_names(workspace.project), *(recipe.name for recipe in wanted)}
    built = [source_assets(workspace), *(dagster_asset(recipe, workspace, names) for recipe in wanted)]
    if workspace.project.publish:
        built.append(publication_asset(workspace, names))
    graph = dg.Definitions(
        assets=built,
        resources={"duckdb": duckdb_resource(workspace.store)},
        executor=dg.in_process_executor,  # a process per step costs more than most steps do
    )
    return dg.Definitions.merge(graph, automation(workspace))


def definitions_from_environment() -> dg.Definitions:
    try:
        with machine_errors_explained():
            return build_definitions(open_workspace())
    except UserError as error:
        sys.exit(f"Error: {error}")
