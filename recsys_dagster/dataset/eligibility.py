"""The one place that decides who may get what. Where a rule's value is unknown, the safe side wins."""

from datetime import date, datetime

from recsys_dagster.packaged import query
from recsys_dagster.project import Project
from recsys_dagster.sources.as_of import define_as_of
from recsys_dagster.store import Connection, Table, fetch_value, literal

USERS = "select user_id, age, offers, region from users_now"
# For stored lists, whose default ones are each of an audience as it was numbered then.
USERS_AND_NEWCOMERS = (
    f"{USERS} union all by name select audience as default_of, age, offers, region from default_audiences"
)
SAME_EVERYWHERE = """
    select
        item_id, region, offer, min_age, available_from, available_until,
        barring_rule(withdrawn, excluded_by, available_from, available_until) as rule
    from items_now cross join user_regions"""
# Of every row, so that the audiences of one cutoff are the same at any instant.
RATINGS = "select coalesce(min_age, 18) as min_age from catalog"
NO_LICENCES = "select '' as item_id, '' as region, null::timestamptz as licensed_until where false"


def define_item_rules(
    db: Connection,
    project: Project,
    cutoff: date,
    instant: datetime | None = None,
    until: datetime | None = None,
    people: str = USERS,
) -> None:
    """Apply the rules, as the source rows known by `cutoff` state them, to the query `people`.

    An item must have begun by `instant` (by default, the end of the cutoff) and last through `until`.
    This defines `item_terms` and `item_rules`, whose `rule` says what bars an item in each region and in
    all; `members` and `audiences`; and `playable`, the titles that each audience may get.
    """
    define_as_of(db, project, cutoff, instant)
    items, instant = project.items, instant or project.end_of(cutoff)
    if items is None:
        db.execute(
            f"create or replace temp table items_now as {query('dataset/items_in_log')}", {"cutoff": cutoff}
        )
    _define_macros(db, project, instant, until or instant)
    db.execute(f"""create or replace temp table user_regions as
                   select region from ({people}) where region is not null union select ''""")
    _define_terms(db, project, cutoff)
    db.execute(f"create or replace temp table item_rules as {query('dataset/item_rules')}")
    db.execute(
        query("dataset/audiences").format(
            people=people, ratings=RATINGS if items and items.min_age else "select 0 as min_age"
        )
    )


def _define_macros(db: Connection, project: Project, instant: datetime, until: datetime) -> None:
    items, offered = project.items, "true"
    if items and items.offer:
        basic = ", ".join(literal(offer) for offer in items.offer_order[:1])
        offered = f"coalesce(list_contains(coalesce(offers::text[], [{basic}]), offer), false)"
    db.execute(query("dataset/rules").format(offered=offered, instant=literal(instant), until=literal(until)))


def _define_terms(db: Connection, project: Project, cutoff: date) -> None:
    items, rights = project.items, project.rights
    is_regional = bool(items and items.region)
    parameters: dict[str, object] = {
        "rated": bool(items and items.min_age),
        "offer_order": list(items.offer_order) if items else [],
        "needs_licence": rights is not None,
    }
    if is_regional or rights:
        parameters["cutoff"] = cutoff
    if items and rights:
        parameters["named_as_series"] = rights.item == (items.series,)
    terms = query("dataset/item_terms").format(
        terms=query("dataset/regional_terms") if is_regional else SAME_EVERYWHERE,
        licences=query("dataset/licences") if rights else NO_LICENCES,
    )
    db.execute(f"create or replace temp table item_terms as {terms}", parameters)


def write_eligible_items(db: Connection, project: Project, cutoff: date) -> Table:
    define_item_rules(db, project, cutoff)
    db.execute(query("dataset/eligible_items"))
    counts = {
        name: fetch_value(db, f"select count(*) from {name}_items") for name in ("eligible", "ineligible")
    }
    table, items = Table(figures=counts), project.items
    if not counts["eligible"]:
        table.notes.append(
            "No item is eligible at this cutoff, so every list is empty. See ineligible_items for why."
        )
    if items and (items.available_until or items.exclude_if or items.eligible_if or items.min_age):
        oldest = fetch_value(db, "select min(dated) from item_rules")
        if oldest and oldest > cutoff:
            table.notes.append(
                f"The oldest catalogue version is of {oldest}, after this cutoff. Its rights and flags are "
                "used, since those of the cutoff cannot be known; days of availability left are not."
            )
    return table
