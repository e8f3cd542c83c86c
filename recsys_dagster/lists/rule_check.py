"""Recompute every listing rule on finished lists, from the source tables alone.

This repeats the eligibility filter's rules on purpose. It shares no code with the filter, nor with
the views that feed it, so that a fault in one is caught by the other.
"""

from datetime import date, datetime

from recsys_dagster.packaged import query
from recsys_dagster.project import Project
from recsys_dagster.store import Connection

NO_USERS = "select null::text as user_id, null::integer as age, null::text[] as offers where false"


def rule_breaks(
    db: Connection,
    project: Project,
    cutoff: date,
    instant: datetime,
    lists: str,
    until: datetime | None = None,
) -> dict[str, int]:
    """Return, for each rule that is broken, how many listed rows break it. Sound lists give `{}`.

    `lists` is a table's name, or a query in brackets, with `user_id` and `item_id`; a null user is
    the unknown user. The sources are read as they were known at `cutoff`. Rights must hold at
    `instant`, and from then through `until` if that is given.

    The rules are `outside_catalogue`, `withdrawn`, `flagged`, `outside_window`, `age`, `offer`,
    `not_first_offer`, `series_twice` and `seen`.
    """
    items, users = project.items, project.users
    offer_order = list(items.offer_order) if items else []
    has_ratings, has_offers = bool(items and items.min_age), bool(items and items.offer)

    def keep(name: str, sql: str, **parameters: object) -> None:
        db.execute(f"create or replace temp table {name} as {sql}", parameters)

    def count(name: str, **parameters: object) -> dict[str, int]:
        result = db.execute(query(f"lists/rule_check/{name}"), parameters)
        return dict(zip((column[0] for column in result.description), result.fetchall()[0], strict=True))

    db.execute(f"create or replace temp view checked_lists as select user_id, item_id from {lists}")
    if items:
        rules = {"has_ratings": has_ratings, "offer_order": offer_order}
        times = {"cutoff": cutoff, "instant": instant, "until": until or instant}
        keep("checked_items", query("lists/rule_check/items"), **rules, **times)
    else:
        keep("checked_items", query("lists/rule_check/items_from_views"), cutoff=cutoff)
    if users and (has_ratings or has_offers):
        keep("checked_users", query("lists/rule_check/users"), cutoff=cutoff)
    else:
        keep("checked_users", NO_USERS)

    breaks = count("item_rules", offer_order=offer_order, has_offers=has_offers) | count("series_twice")
    if project.learns_from_views:
        breaks |= count("seen", cutoff=cutoff)
    db.execute("drop view checked_lists; drop table checked_items; drop table checked_users")
    return {rule: rows for rule, rows in breaks.items() if rows}


def complaint(breaks: dict[str, int]) -> str | None:
    return ", ".join(f"{rows:,} rows break {rule}" for rule, rows in breaks.items()) or None
