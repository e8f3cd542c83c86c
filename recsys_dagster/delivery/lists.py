"""A cutoff's lists under the newest rules, and the checks that they pass before they go out."""

from datetime import date

from recsys_dagster.dataset.eligibility import define_item_rules
from recsys_dagster.delivery import arms, shuffling
from recsys_dagster.delivery.manifest import Manifest
from recsys_dagster.delivery.period import Period
from recsys_dagster.lists.rule_check import complaint, rule_breaks
from recsys_dagster.packaged import query
from recsys_dagster.project import Project
from recsys_dagster.store import Connection, Store
from recsys_dagster.store.forgotten import define_is_forgotten

NEWEST = date.max
NOTHING_SEEN = "select null::text as user_id, null::text as series where false"
CHECKS = {
    "rules_hold": "By the newest source rows, every title may be shown until the next lists are due.",
    "enough_users": "The lists cover nearly as many users as those that they replace.",
}


def define_lists(db: Connection, project: Project, store: Store, period: Period) -> None:
    """Make the temp table `lists` from the attached `recommendations` and the newest source rows."""
    assert project.publish
    define_item_rules(db, project, NEWEST, period.served_from, period.valid_until)
    define_is_forgotten(db, store)
    db.execute(
        """create temp table blocked_series as
           select distinct series from item_rules where list_has_any($blocked::text[], [series, item_id])""",
        {"blocked": list(project.publish.blocked)},
    )
    has_series = project.views and project.items and project.items.series
    seen = query("delivery/seen_by_catalogue") if has_series else NOTHING_SEEN
    db.execute(f"create temp view seen_by_catalogue as {seen}")
    db.execute("""create temp view offered as
                  select *, null::text as experiment, null::text as arm from reserve""")
    arms.define_offered(db, project, store, period.served_from)
    db.execute(f"create temp table lists as {query('delivery/lists')}", {"list_size": project.list_size})
    shuffling.shuffle_lists(db, project, period.served_from)


def list_figures(db: Connection, project: Project) -> dict[str, int]:
    result = db.execute(query("delivery/list_figures"), {"list_size": project.list_size})
    return dict(zip((column[0] for column in result.description), result.fetchall()[0], strict=True))


def list_notes(db: Connection, project: Project, figures: dict[str, int]) -> list[str]:
    assert project.publish
    known = "select 1 from item_rules where $id in (series, item_id)"
    unknown = [title for title in project.publish.blocked if not db.execute(known, {"id": title}).fetchall()]
    notes = [
        f"[publish] blocked names {title!r}, which is no title's ID. Is it misspelt?" for title in unknown
    ]
    if figures["short lists"]:
        notes.append(f"{figures['short lists']:,} published lists are short: too few titles may be shown.")
    return notes


def list_problems(
    db: Connection, project: Project, period: Period, users: int, replaced: Manifest | None
) -> dict[str, str | None]:
    """Return each check's complaint, or None."""
    assert project.publish
    breaks = rule_breaks(db, project, NEWEST, period.served_from, "lists", period.valid_until)
    too_few = None
    if not users:
        too_few = "no user has a list: nothing is eligible until the next lists are due"
    elif replaced and users < project.publish.min_user_share * replaced.users:
        too_few = (
            f"they cover {users:,} users, and those in force {replaced.users:,}. "
            "If that is right, use `recsys publish --allow-fewer-users`"
        )
    return {
        "rules_hold": complaint(breaks),
        "enough_users": too_few,
    }
