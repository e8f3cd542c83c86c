"""Who may be offered what. Where a rule is configured and a value is unknown, the safe side wins."""

from datetime import date, datetime

from recsys_dagster.packaged import query
from recsys_dagster.project import Project
from recsys_dagster.sources.as_of import define_as_of
from recsys_dagster.store import Build, Connection, literal


def define_may_play(db: Connection, project: Project) -> None:
    """Define the SQL macro `may_play(age, offers, min_age, offer)`, for a user and an eligible item."""
    items = project.items
    offered = "true"
    if items and items.offer:
        basic = ", ".join(literal(offer) for offer in items.offer_order[:1])
        offered = f"coalesce(list_contains(coalesce(offers::text[], [{basic}]), offer), false)"
    db.execute(f"""create or replace temp macro may_play(age, offers, min_age, offer) as
                   coalesce(age, 0) >= min_age and {offered}""")


def define_item_rules(
    db: Connection,
    project: Project,
    cutoff: date,
    instant: datetime | None = None,
    until: datetime | None = None,
) -> None:
    """Define `users_now`, `may_play` and `item_rules`, from the source rows known by `cutoff`.

    `item_rules.rule` is null for an item that is eligible from `instant` (by default, the end of the
    cutoff) through `until`. Of a series, a user gets the playable item that is first by (offer_rank, item_id).
    """
    define_as_of(db, project, cutoff, instant)
    define_may_play(db, project)
    items, instant = project.items, instant or project.end_of(cutoff)
    if items is None:
        db.execute(
            f"create or replace temp table items_now as {query('dataset/items_in_log')}", {"cutoff": cutoff}
        )
    parameters = {
        "instant": instant,
        "until": until or instant,
        "rated": bool(items and items.min_age),
        "offer_order": list(items.offer_order) if items else [],
    }
    db.execute(f"create or replace temp table item_rules as {query('dataset/item_rules')}", parameters)


def write_eligible_items(build: Build) -> None:
    define_item_rules(build.db, build.project, build.cutoff)
    build.db.execute("""
        create table eligible_items as
        select item_id, series, title, genres, offer, offer_rank, min_age from item_rules
        where rule is null order by item_id;
        create table ineligible_items as
        select item_id, series, rule from item_rules where rule is not null order by item_id""")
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
