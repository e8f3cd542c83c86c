"""What is known at a cutoff."""

from datetime import date

from recsys_dagster.content.locating import locate_model
from recsys_dagster.dataset.eligibility import write_eligible_items
from recsys_dagster.dataset.histories import NOTHING_AFTER_CUTOFF, write_histories
from recsys_dagster.dataset.readers import write_readers
from recsys_dagster.orchestration.cutoff_asset import cutoff_asset
from recsys_dagster.project import Project
from recsys_dagster.store import Connection, SourceTable, Store, Table
from recsys_dagster.store.checks import unique_keys


@cutoff_asset(group="retrieval", checks=[unique_keys("eligible_items", "item_id")])
def eligible_items(
    db: Connection,
    project: Project,
    cutoff: date,
    views: SourceTable | None,
    catalog: SourceTable | None,
    rights: SourceTable | None,
    users: SourceTable | None,
) -> Table:
    """The items that may be listed as the cutoff ends, by what was known then, and who may play which."""
    return write_eligible_items(db, project, cutoff)


@cutoff_asset(
    group="retrieval",
    checks=[NOTHING_AFTER_CUTOFF, unique_keys("history_rows", "user_code", "viewed_code", "at_ms")],
)
def user_histories(
    db: Connection,
    project: Project,
    cutoff: date,
    views: SourceTable | None,
    catalog: SourceTable | None,
    users: SourceTable | None,
) -> Table:
    """What each user has viewed up to the cutoff, with its grade and how often, where the project counts those."""
    return write_histories(db, project, cutoff)


@cutoff_asset(
    group="retrieval",
    when=lambda project: not project.learns_from_views,
    also_reads=lambda project: locate_model(project).version,
)
def readers(
    db: Connection, project: Project, store: Store, cutoff: date, users: SourceTable, user_histories: Table
) -> Table:
    """Each user's profile and its vector, and the 80/20 split of users by a hash of their ID."""
    return write_readers(db, project, store, cutoff)
