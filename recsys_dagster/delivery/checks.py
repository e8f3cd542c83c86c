"""The checks that lists pass before they go out."""

from recsys_dagster.delivery.lists import broken_rules
from recsys_dagster.delivery.manifest import Manifest
from recsys_dagster.delivery.period import Period
from recsys_dagster.project import Project
from recsys_dagster.store import Connection

CHECKS = {
    "rules_hold": "By the newest source rows, every title may be shown until the next lists are due.",
    "enough_users": "The lists cover nearly as many users as those that they replace.",
}


def list_problems(
    db: Connection, project: Project, period: Period, users: int, replaced: Manifest | None
) -> dict[str, str | None]:
    """Return each check's complaint, or None."""
    assert project.publish
    too_few = None
    if not users:
        too_few = "no user has a list: nothing is eligible until the next lists are due"
    elif replaced and users < project.publish.min_user_share * replaced.users:
        too_few = (
            f"they cover {users:,} users, and those in force {replaced.users:,}. "
            "If that is right, use `recsys publish --allow-fewer-users`"
        )
    return {
        "rules_hold": broken_rules(db, project, period),
        "enough_users": too_few,
    }
