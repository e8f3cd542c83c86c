"""Decide which table is which source, and which columns join them."""

from dataclasses import dataclass, field

from recsys_dagster.errors import UserError
from recsys_dagster.onboarding.proposal.names import named
from recsys_dagster.onboarding.proposal.survey import Column, Surveyed
from recsys_dagster.store import Connection

MOSTLY = 0.8


@dataclass
class Log:
    table: Surveyed
    user: Column
    item: list[Column]
    time: Column
    by_name: bool
    """Whether the names or another table told the user from the item, rather than their order."""


@dataclass
class Keyed:
    table: Surveyed
    key: list[Column]


@dataclass
class Cast:
    views: Log | None = None
    impressions: Log | None = None
    items: Keyed | None = None
    users: Keyed | None = None
    unused: list[Surveyed] = field(default_factory=list)


def cast_tables(db: Connection, tables: list[Surveyed]) -> Cast:
    cast, others = Cast(), []
    logs = [log for table in tables if (log := _as_log(db, table))]
    logs = logs or [log for table in tables if (log := _as_undated_log(db, table))]
    for log in sorted(logs, key=lambda log: (not log.by_name, -log.user.filled)):
        name = "impressions" if _is_impressions(log) and len(logs) > 1 else "views"
        if getattr(cast, name) is None:
            setattr(cast, name, log)
    taken = [log.table for log in (cast.views, cast.impressions) if log]
    for table in (table for table in tables if table not in taken):
        if (key := _user_key(db, table, cast.views)) and not cast.users:
            cast.users = Keyed(table, [key])
        else:
            others.append(table)
    cast.items = _catalogue(
        db, [table for table in others if all(table is not log.table for log in logs)], cast.views
    )
    cast.unused = [table for table in others if not (cast.items and table is cast.items.table)]
    if not cast.views and not cast.items:
        found = "; ".join(
            f"{one.shards[0].file.name} has {', '.join(c.name for c in one.columns)}" for one in tables
        )
        raise UserError(
            "Found neither a log (a user, an item and a time) nor a catalogue (a key and some text). "
            f"The first row must name the columns. {found[:600] or 'The files have no rows'}."
        )
    _add_offer_to_key(cast)
    return cast


def _ids(table: Surveyed) -> list[Column]:
    """Return the columns that could be IDs."""
    told = named(table.columns, "user") + named(table.columns, "item") + named(table.columns, "key")
    return [
        one
        for one in table.columns
        if one in told
        or (
            one.times < MOSTLY and one.spaced < 0.5 and one.length < 200 and one.flags < 1 and not one.vectors
        )
    ]


def _is_unique(db: Connection, table: Surveyed, column: Column) -> bool:
    """Whether nearly every row of a dump has its own value. An item may be there once for each offer."""
    within = [one.sql for role in ("snapshot", "offer") for one in named(table.columns, role)]
    keys = ", ".join([column.sql, *within])
    sql = f"select count(distinct row({keys})) / count(*) from (from {table.relation} limit 200000)"
    return bool(db.execute(sql).fetchall()[0][0] > MOSTLY)


def _as_log(db: Connection, table: Surveyed) -> Log | None:
    snapshots = named(table.columns, "snapshot")
    times = [
        one for one in table.columns if one.times > MOSTLY and not named([one], "user") + named([one], "item")
    ]
    times = [one for one in times if one not in snapshots] or times
    time = next(iter(named(times, "time") or times), None)
    ids = [one for one in _ids(table) if one is not time and one not in snapshots]
    users, items = named(ids, "user"), named(ids, "item")
    users = users or [one for one in named(ids, "login") if not _is_unique(db, table, one)]
    if time and users and items:
        return Log(table, users[0], items[:1], time, by_name=True)
    # In a log, both IDs repeat; in a catalogue or a user table, one does not.
    if not time or any(_is_unique(db, table, one) for one in (users or items or ids)[:1]):
        return None
    rest = [one for one in ids if one not in (*users[:1], *items[:1]) and not _is_unique(db, table, one)]
    rest = [one for one in rest if one.distinct > 10] or rest
    user = users[0] if users else rest.pop(0) if rest else None
    item = items[0] if items else rest.pop(0) if rest else None
    return Log(table, user, [item], time, by_name=bool(users or items)) if user and item else None


def _as_undated_log(db: Connection, table: Surveyed) -> Log | None:
    """A log whose times cannot be read must not pass for a project that has none."""
    items = named(table.columns, "item")
    users = named(table.columns, "user") or [one for one in named(table.columns, "key") if one not in items]
    if not users or not items or _is_unique(db, table, users[0]) or _is_unique(db, table, items[0]):
        return None
    if times := named((one for one in table.columns if one not in users + items), "time"):
        return Log(table, users[0], items[:1], times[0], by_name=True)
    raise UserError(
        f"{table.shards[0].file.name} has users ({users[0].name}) and items ({items[0].name}), but no "
        "column of times. Export the log with the date or time of each row."
    )


def _is_impressions(log: Log) -> bool:
    words = f"{'/'.join(log.table.shards[0].file.parts[-2:])} {log.time.name}".lower()
    columns = log.table.columns
    return bool(
        "impression" in words
        or "shown" in words
        or (named(columns, "position") and named(columns, "surface"))
    )


def _shared(db: Connection, log: Surveyed, logged: Column, table: Surveyed, key: Column) -> float:
    """Return the share of a log's IDs that a key has, times the share of the keys that the log has."""
    ids = "select distinct text_id({}, true) as id from {}".format
    sql = f"""
        select count(*) filter (one.id = other.id) ** 2 / count(one.id) / count(other.id)
        from ({ids(logged.sql, log.relation)}) as one
        full join ({ids(key.sql, table.relation)}) as other on one.id = other.id"""
    return float(db.execute(sql).fetchall()[0][0] or 0)


def _user_key(db: Connection, table: Surveyed, views: Log | None) -> Column | None:
    """Numbered users and numbered items share values by chance, so here the names decide."""
    same_name = [one for one in table.columns if views and views.by_name and one.name == views.user.name]
    is_named = any(
        word in table.shards[0].file.name.lower() for word in ("user", "profile", "member", "customer")
    )
    keys = same_name or named(table.columns, "user") or (named(table.columns, "key") if is_named else [])
    return next((key for key in keys if _is_unique(db, table, key)), None)


def _catalogue(db: Connection, tables: list[Surveyed], views: Log | None) -> Keyed | None:
    """Of the tables whose key the log shares, take the one with text. It may show which ID is the item."""
    found: list[tuple[float, Keyed, Column | None]] = []
    for table in tables:
        keys = named(table.columns, "key") or _ids(table) or named(table.columns, "title")
        text = sum(one.length for one in table.columns if one.times < MOSTLY and (one.spaced or one.japanese))
        if not views:
            key = next((key for key in keys if _is_unique(db, table, key)), None)
            found += [(text, Keyed(table, [key]), None)] if key and text else []
            continue
        for logged in views.item if views.by_name else [*views.item, views.user]:
            for key in dict.fromkeys([*keys[:3], *_ids(table)[:3]]):
                if (share := _shared(db, views.table, logged, table, key)) and _is_unique(db, table, key):
                    fit = share + (key.name == logged.name) + bool(text)
                    found.append((fit, Keyed(table, [key]), logged))
    if not found:
        return None
    _, items, item = max(found, key=lambda one: one[0])
    if views and item is views.user:
        views.user, views.item = views.item[0], [views.user]
    return items


def _add_offer_to_key(cast: Cast) -> None:
    """A series that is sold in several ways is one item for each, if every log says which it was."""
    parts = [(log.table, log.item) for log in (cast.views, cast.impressions) if log]
    if cast.items and parts:
        parts.append((cast.items.table, cast.items.key))
        if all(named(table.columns, "offer") for table, _ in parts):
            for table, key in parts:
                key.append(named(table.columns, "offer")[0])
