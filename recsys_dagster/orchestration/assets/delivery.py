"""Publishing. Its product lies outside the store, so it is no table and is never reused blindly."""

from datetime import date
from typing import Any

import dagster as dg

from recsys_dagster.delivery.checks import CHECKS
from recsys_dagster.delivery.publication import Published, publish
from recsys_dagster.digests import code_versions, digest
from recsys_dagster.errors import UserError
from recsys_dagster.orchestration.cutoff_asset import cutoff_partitions, user_errors_as_failures
from recsys_dagster.orchestration.run_lifetime import REASON_TAG
from recsys_dagster.sources.refresh import refresh_sources
from recsys_dagster.store import Workspace
from recsys_dagster.store.checks import RejectedError
from recsys_dagster.store.damage import damage_explained

PUBLICATION = "publication"
TAKE_OVER_TAG = "recsys/take_over"
INPUTS = ("recommendations", "arm_lists", "similar_items", "shelves", "catalog", "rights", "users")


def publication_asset(workspace: Workspace, present: set[str]) -> dg.AssetsDefinition:
    @dg.asset(
        name=PUBLICATION,
        group_name="delivery",
        deps=[name for name in INPUTS if name in present],
        partitions_def=cutoff_partitions(workspace.project),
        code_version=digest(code_versions(__name__)),
        check_specs=[
            dg.AssetCheckSpec(name, asset=PUBLICATION, description=CHECKS[name], blocking=True)
            for name in CHECKS
        ],
        op_tags={"dagster/priority": "1"},  # viewers need not wait for the report
        required_resource_keys={"duckdb"},  # it holds the run's lock
    )
    def publication(context: dg.AssetExecutionContext):  # type: ignore[no-untyped-def]
        """The lists under the newest catalogue and user rows, delivered to `[publish] path` and logged."""
        project, store, tags = workspace.project, workspace.store, context.run.tags
        cutoff = date.fromisoformat(context.partition_key)
        with user_errors_as_failures(), damage_explained(store, cutoff):
            try:
                if context.run.asset_selection == {context.asset_key}:  # it must still see the newest rows
                    refresh_sources(project, store)
            except UserError as error:
                if REASON_TAG not in tags:
                    raise
                # A broken export must not let the schedule's lists run past their rights.
                context.log.warning(f"Publishing with the rows last read. {error}")
            try:
                published = publish(project, store, cutoff, take_over=TAKE_OVER_TAG in tags)
            except RejectedError as rejection:
                yield from _results(rejection.problems)
                raise
        # Whichever set is in force now has passed the checks.
        yield dg.MaterializeResult(
            metadata=_metadata(published), check_results=_results(dict.fromkeys(CHECKS))
        )

    return publication


def _results(problems: dict[str, str | None]) -> list[dg.AssetCheckResult]:
    return [
        dg.AssetCheckResult(check_name=name, passed=problem is None, description=problem)
        for name, problem in problems.items()
    ]


def _metadata(published: Published) -> dict[str, Any]:
    figures = dict(published.figures)
    return {
        "dagster/row_count": figures.pop("rows", published.latest.rows),
        "reused": not published.figures,
        "in force": dg.MetadataValue.text(published.latest.publication),
        "notes": dg.MetadataValue.text("\n".join(published.notes)),
        **figures,
    }
