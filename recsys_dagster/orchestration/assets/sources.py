"""The sources: users' files as canonical tables."""

from datetime import date

import dagster as dg

from recsys_dagster.digests import code_versions, digest
from recsys_dagster.orchestration.cutoff_asset import user_errors_as_failures
from recsys_dagster.orchestration.metadata import check_results, check_specs, table_metadata
from recsys_dagster.project import Project
from recsys_dagster.sources.checks import source_checks
from recsys_dagster.sources.refresh import refresh_sources
from recsys_dagster.sources.roles import mappings
from recsys_dagster.store import Workspace
from recsys_dagster.store.damage import damage_explained

DESCRIPTIONS = {
    "views": "Who viewed what and when, with the earlier views that the files no longer hold.",
    "catalog": "Each item's text, features and rights, on every date that they changed.",
    "rights": "Where and when each item may be shown, on every date that this changed.",
    "users": "Each user's age, offers, region and profile, on every date that they changed.",
    "impressions": "What was shown to whom, when and where.",
    "events": "The service's own events or daily figures, which experiments measure.",
}


def source_names(project: Project) -> list[str]:
    return [mapping.asset for mapping in mappings(project)]


def source_assets(workspace: Workspace) -> dg.AssetsDefinition:
    """One step reads all the sources, so that a fault in any leaves the store untouched."""
    project, store = workspace.project, workspace.store
    checks = {mapping.asset: source_checks(project, mapping) for mapping in mappings(project)}

    @dg.multi_asset(
        specs=[
            dg.AssetSpec(
                name,
                description=DESCRIPTIONS[name],
                group_name="sources",
                code_version=digest(code_versions(__name__)),
                kinds={"duckdb"},
                skippable=True,  # lets a run select some of them; one that is selected is never skipped
            )
            for name in checks
        ],
        check_specs=[spec for name in checks for spec in check_specs(name, checks[name])],
        can_subset=True,
        required_resource_keys={"duckdb"},  # it marks the store as in use while the run lasts
    )
    def sources(context: dg.AssetExecutionContext):  # type: ignore[no-untyped-def]
        partition = context.run.tags.get("dagster/partition")
        cutoff = date.fromisoformat(partition) if partition else None
        with user_errors_as_failures(), damage_explained(store, cutoff):
            drafts = refresh_sources(project, store, cutoff)
        for name, draft in drafts.items():
            if dg.AssetKey(name) in context.selected_asset_keys:
                yield dg.MaterializeResult(
                    asset_key=name,
                    metadata=table_metadata(draft.table, store.path(name), draft.reused),
                    data_version=dg.DataVersion(draft.table.fingerprint),
                )
            for result in check_results(name, checks[name], draft.table.problems):
                if (
                    dg.AssetCheckKey(dg.AssetKey(name), str(result.check_name))
                    in context.selected_asset_check_keys
                ):
                    yield result

    return sources
