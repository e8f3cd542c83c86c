"""The one place that decides who may get what. Where a rule's value is unknown, the safe side wins."""

from datetime import date, datetime

from recsys_dagster.packaged import query
from recsys_dagster.project import Project
from recsys_dagster.sources.as_of import define_as_of
from recsys_dagster.store import Build, Connection, literal

USERS = "select user_id, age, offers, region from users_now"
SAME_EVERYWHERE = """
    select
        item_id, region, offer, min_age, available_from, available_until,
        barring_rule(withdrawn, excluded_by, available_from, available_until) as rule
    from items_now cross join user_regions"""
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
    db.execute(query("dataset/audiences").format(people=people))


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


def write_eligible_items(build: Build) -> None:
    define_item_rules(build.db, build.project, build.cutoff)
    build.db.execute("""
        create table eligible_items as
        select item_id, series, title, genres, offer, offer_rank, min_age from item_rules
        where rule is null order by item_id;
        create table ineligible_items as
        select item_id, series, rule from item_rules where rule is not null order by item_id;
        create table eligible_titles as from playable order by all;
        create table audience_members as
        select user_id, audience from members where user_id is not null order by user_id""")
    eligible = build.value("select count(*) from eligible_items")
    build.figures(eligible=eligible, ineligible=build.value("select count(*) from ineligible_items"))
    if not eligible:
        build.note(
            "No item is eligible at this cutoff, so every list is empty. See ineligible_items for why."
        )
    items = build.project.items
    if items and (items.available_until or items.exclude_if or items.min_age):
        oldest = build.value("select min(dated) from item_rules")
        if oldest and oldest > build.cutoff:
            build.note(
                f"The oldest catalogue version is of {oldest}, after this cutoff. Its rights and flags are "
                "used, since those of the cutoff cannot be known; days of availability left are not."
            )
