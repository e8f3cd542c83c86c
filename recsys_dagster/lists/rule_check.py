"""Recompute every listing rule on finished lists, from the source tables alone.

This repeats the eligibility filter's rules on purpose. It shares no code with the filter, nor with
the views that feed it, so that a fault in one is caught by the other.
"""

from datetime import date, datetime

from recsys_dagster.packaged import query
from recsys_dagster.project import Project
from recsys_dagster.project.sources import FEEDBACK, Views
from recsys_dagster.store import Connection, literal

NO_USERS = "select '' as user_id, 0 as age, [''] as offers, '' as region where false"
NO_LISTS = "(select '' as user_id, '' as item_id where false)"
NO_AUDIENCES = "(select 0 as audience, '' as item_id, 0 as age, [''] as offers, '' as region where false)"
NO_LICENCES = "select '' as item_id, [''] as regions where false"


def rule_breaks(
    db: Connection,
    project: Project,
    cutoff: date,
    instant: datetime,
    lists: str,
    until: datetime | None = None,
    default_lists: str = NO_AUDIENCES,
    lists_cutoff: date | None = None,
    has_kinds: bool = False,
) -> dict[str, int]:
    """Return, for each rule that is broken, how many listed rows break it. Sound lists give `{}`.

    `lists` is a table's name, or a query in brackets, with `user_id` and `item_id`; a null user is the
    unknown user. `default_lists` has an `audience`, with its `age`, `offers` and `region`, in place of a
    user. The sources are read as they were known at `cutoff`. Rights must hold at `instant`, and from
    then through `until` if that is given. Days of rest count back from `lists_cutoff`, by default `cutoff`.

    With `has_kinds`, `lists` has each row's `kind` of shelf. `again` may then be a title that was viewed and has
    rested, and `next_episode` any episode that was not viewed.
    """
    items, rights = project.items, project.rights
    period = {"cutoff": cutoff, "instant": instant, "until": until or instant}

    def keep(name: str, sql: str, **parameters: object) -> None:
        db.execute(f"create or replace temp table checked_{name} as {sql}", parameters)

    def count(name: str, **parameters: object) -> dict[str, int]:
        return db.sql(_query(name), params=parameters).to_arrow_table().to_pylist()[0]

    if project.users:
        keep("users", _query("users"), cutoff=cutoff)
    else:
        keep("users", NO_USERS)
    db.execute(
        _query("rows").format(lists=lists, default_lists=default_lists, kind="kind" if has_kinds else "''")
    )
    if items:
        keep("items", _query("items"), cutoff=cutoff, instant=instant)
        keep("terms", _query("terms"), has_ratings=bool(items.min_age), **period)
    else:
        keep("items", _query("items_from_views"), cutoff=cutoff)
        keep("terms", _query("no_terms"))
    if items and rights:
        keep("licences", _query("licences"), named_as_series=rights.item == (items.series,), **period)
    else:
        keep("licences", NO_LICENCES)

    breaks = count("series_twice") | count(
        "item_rules",
        offer_order=list(items.offer_order) if items else [],
        has_offers=bool(items and items.offer),
        needs_licence=rights is not None,
    )
    if project.views and lists != NO_LISTS:
        _define_views(db, project.views)
        again = {"repeats": project.ranking.repeats, "rest_days": project.ranking.rest_days}
        breaks |= count("seen", cutoff=cutoff, lists_cutoff=lists_cutoff or cutoff, **again)
        if has_kinds and items and items.episode_order:
            breaks |= count("episode_seen", cutoff=cutoff)
    return {rule: rows for rule, rows in breaks.items() if rows}


def neighbour_breaks(
    db: Connection, project: Project, cutoff: date, instant: datetime, until: datetime | None = None
) -> dict[str, int]:
    """The same for `listed_neighbours`, which are for anyone whom their own rows describe."""
    db.execute(f"create or replace temp table checked_neighbours as {_query('neighbours')}")
    breaks = rule_breaks(db, project, cutoff, instant, NO_LISTS, until, "checked_neighbours")
    return {rule: rows for rule, rows in breaks.items() if not rule.startswith("not_first")}


def _define_views(db: Connection, views: Views) -> None:
    read = db.sql("from views").columns
    terms = {role: role if getattr(views, role) and role in read else "null" for role in FEEDBACK}
    rows = "views"
    if views.watched and "watched_per_duration" in read:
        rows, terms["watched"] = f"(\n{_query('lengths')})", "(watched / (length * watched_per_duration))"

    def actions(*grades: int) -> str:
        return f"[{', '.join(literal(name) for name, grade in views.actions.items() if grade in grades)}]::text[]"

    sql = _query("views").format(
        rows=rows,
        least_rating=f"'{min(views.rating_grades, default=0)}'::double",
        least_watched=f"'{min(views.watched_grades)}'::double",
        dislikes=actions(-1),
        viewings=actions(1, 2, 3),
        **terms,
    )
    db.execute(f"create or replace temp view checked_views as {sql}")


def _query(name: str) -> str:
    return query(f"lists/rule_check/{name}")


def complaint(breaks: dict[str, int]) -> str | None:
    return ", ".join(f"{rows:,} rows break {rule}" for rule, rows in breaks.items()) or None
