"""Decide which table is which source, and which columns join them."""

import re
from dataclasses import dataclass, field

from recsys_dagster.errors import UserError, suggestion
from recsys_dagster.onboarding.proposal.answers import Answers
from recsys_dagster.onboarding.proposal.joins import is_unique, possible_keys, shared
from recsys_dagster.onboarding.proposal.logs import (
    about_nested,
    candidates,
    is_of_users,
    looks_like_log,
    named_log,
    puzzled_log,
)
from recsys_dagster.onboarding.proposal.names import named
from recsys_dagster.onboarding.proposal.tables import MOSTLY, Column, Keyed, Log, Surveyed

JOINING_KEYS = ("user", "item", "time", "last_time", "key")


@dataclass
class Cast:
    views: Log | None = None
    impressions: Log | None = None
    items: Keyed | None = None
    rights: Keyed | None = None
    users: Keyed | None = None
    unused: list[Surveyed] = field(default_factory=list)
    """The tables that have no role, or none yet."""

    @property
    def sources(self) -> dict[str, Surveyed]:
        return {name: one.table for name, one in vars(self).items() if isinstance(one, Log | Keyed)}

    def offered(self, section: str, answers: Answers) -> list[Surveyed]:
        """Return the free tables that may be a section: the one whose path it was given, or any other."""
        wanted = section if f"{section}.path" in answers else None
        free = [table for table in self.unused if table not in self.sources.values()]
        return [table for table in free if answers.section_of(table.shards[0].file) == wanted]


def cast_tables(tables: list[Surveyed], answers: Answers) -> Cast:
    _refuse_unknown_columns(tables, answers)
    cast = Cast(unused=tables)
    logs = _cast_logs(cast, answers)
    cast.users = _users(cast.offered("users", answers), cast.views, answers)
    listings = [table for table in cast.offered("items", answers) if table not in logs]
    cast.items = _catalogue([one for one in listings if not _is_of_rights(one)], cast.views, answers)
    cast.items = cast.items or _catalogue(listings, cast.views, answers)
    cast.rights = cast.items and _rights(cast.offered("rights", answers), cast.items, answers)
    cast.unused = [table for table in tables if table not in cast.sources.values()]
    if not cast.views and not cast.items:
        found = "; ".join(f"{one.name} has {', '.join(c.name for c in one.columns)}" for one in tables)
        raise answers.ask(
            "Found neither a log (a user, an item and a time) nor a catalogue (a key and some text). "
            f"{found[:600] or 'The files have no rows'}."
            + about_nested([one for table in tables for one in table.columns]),
            {"If one is a log": [f"views.{key}=COLUMN" for key in ("user", "item", "time")]},
        )
    _add_offer_to_key(cast, answers)
    return cast


def _refuse_unknown_columns(tables: list[Surveyed], answers: Answers) -> None:
    for key in (key for key in answers if key.rpartition(".")[2] in JOINING_KEYS):
        for name in answers.names(key):
            if not any(table.find(name) for table in tables):
                known = {one.name for table in tables for one in table.columns}
                raise UserError(f"--set {key}: no file has values in {name!r}. {suggestion(name, known)}")


def _cast_logs(cast: Cast, answers: Answers) -> list[Surveyed]:
    """Take the longest log for the views. Return all the tables that are logs."""
    offered = sorted(cast.offered("views", answers), key=lambda table: -table.size)
    logs = [log for table in offered if (log := named_log(table, answers))]
    logs = [log for log in logs if not is_unique(log.table, log.user)] or logs
    shown = [log for log in logs if _is_impressions(log) and "views.path" not in answers]
    cast.views = next((log for log in logs if log not in shown), None)
    for table in [] if cast.views else [one for one in offered if all(one is not log.table for log in logs)]:
        if "views.path" in answers or (looks_like_log(table, answers) and not _is_of_rights(table)):
            cast.views = puzzled_log(table, [one for one in cast.unused if one is not table], answers)
            break
    cast.views = cast.views or next(iter(shown), None)
    for table in cast.offered("impressions", answers):
        if (log := named_log(table, answers)) and (_is_impressions(log) or "impressions.path" in answers):
            cast.impressions = cast.impressions or log
    return [log.table for log in logs]


def _is_impressions(log: Log) -> bool:
    words = f"{'/'.join(log.table.shards[0].file.parts[-2:])} {log.time.name}".lower()
    is_placed = all(named(log.table.columns, role) for role in ("position", "surface"))
    return "impression" in words or "shown" in words or is_placed


def _users(tables: list[Surveyed], views: Log | None, answers: Answers) -> Keyed | None:
    """Of several IDs in the log, the table of users shows which one the service goes by."""
    if given := [Keyed(one, key) for one in tables if (key := one.find(*answers.names("users.key")))]:
        return given[0]
    logged = [views.user, *candidates(views.table, "user", answers)] if views else []
    for column in (one for one in logged if one.full >= logged[0].full):
        for table in tables:
            keys = [key for key in table.find(column.name) if is_unique(table, key)]
            if views and keys and (is_of_users(table) or not table.find(views.item[0].name)):
                views.user = column
                return Keyed(table, keys[:1])
    found = [
        (shared(views.table, views.user, table, key) if views else 0, Keyed(table, [key]))
        for table in tables
        if is_of_users(table) or "users.path" in answers
        for key in named(table.columns, "user", "key")
        if is_unique(table, key)
    ]
    return max(found, key=lambda one: one[0])[1] if found else None


def _catalogue(tables: list[Surveyed], views: Log | None, answers: Answers) -> Keyed | None:
    """Of the tables whose key the log shares, take the one with text. It may show which ID is the item."""
    logged = list(dict.fromkeys([*views.item, *candidates(views.table, "item", answers)])) if views else []
    found: list[tuple[tuple[float, ...], Keyed, Column | None]] = []
    for table in tables:
        text = sum(one.length for one in table.columns if one.is_text and (one.spaced or one.japanese))
        if given := table.find(*answers.names("items.key")):
            found.append(((2, text), Keyed(table, given), None))
        for key in possible_keys(table):
            if not views and text:
                found.append(((0, text), Keyed(table, [key]), None))
            for place, column in enumerate(logged):
                if views and (share := shared(views.table, column, table, key)):
                    is_same = key in table.find(column.name, "id")
                    fit = share + is_same + bool(text) + bool(named(table.columns, "title"))
                    found.append(((is_same and bool(text), -place, fit), Keyed(table, [key]), column))
    if not found:
        return None
    _, items, item = max(found, key=lambda one: one[0])
    if views and item and len(views.item) == 1:
        views.item = [item]
    return items


def _is_of_rights(table: Surveyed) -> bool:
    """A table of prices has windows too, so it takes a region, or a name that says so."""
    times = [one for one in table.columns if one.times > MOSTLY]
    has_window = bool(named(times, "available_from", "available_until", "start", "end"))
    has_place = bool(named(table.columns, "rights_region", "region", "place"))
    if named(table.columns, "user"):
        return False
    if re.search("right|licen[cs]|avail|window|territor|region", table.name.lower()):
        return has_window or has_place
    is_described = named(table.columns, "title", "genre", "description")
    return not is_described and ((has_window and has_place) or bool(named(table.columns, "rights_region")))


def _rights(tables: list[Surveyed], items: Keyed, answers: Answers) -> Keyed | None:
    """A licence names an item, or its series."""
    keys = [items.key[0], *named(items.others, "series", "maybe_series")[:1]]
    for table in (one for one in tables if _is_of_rights(one) or "rights.path" in answers):
        if given := table.find(*answers.names("rights.item")):
            return Keyed(table, given)
        ids = table.find(*(key.name for key in keys)) or named(table.columns, "item", "series", "key")
        fits = {one: max(shared(table, one, items.table, key) for key in keys) for one in ids}
        if any(fits.values()):
            return Keyed(table, [max(fits, key=lambda one: fits[one])])
        raise answers.ask(
            f"{table.name} looks like a table of rights, but none of its IDs is in {items.table.name}.",
            {"To name its column of items": ["rights.item=COLUMN"], "To go without it": ["rights.path="]},
        )
    return None


def _add_offer_to_key(cast: Cast, answers: Answers) -> None:
    """A series that is sold in several ways is one item for each, if every log says which it was."""
    parts = [(log.table, log.item) for log in (cast.views, cast.impressions) if log]
    if cast.items and parts and not {"views.item", "items.key"} & {*answers}:
        parts.append((cast.items.table, cast.items.key))
        if all(named(table.columns, "offer") for table, _ in parts):
            for table, key in parts:
                key.append(named(table.columns, "offer")[0])
