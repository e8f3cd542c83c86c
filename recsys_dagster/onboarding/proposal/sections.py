"""Give the remaining columns of each source their roles."""

from collections.abc import Iterable
from pathlib import Path

from recsys_dagster.onboarding.proposal.casting import MOSTLY, Keyed, Log
from recsys_dagster.onboarding.proposal.names import named, snake_case
from recsys_dagster.onboarding.proposal.survey import Column, Surveyed
from recsys_dagster.store import Connection

Keys = dict[str, object]


def _first(columns: Iterable[Column], role: str) -> str | None:
    return next((column.name for column in named(columns, role)), None)


def _names(columns: Iterable[Column]) -> list[str]:
    return [column.name for column in columns]


def _key(columns: list[Column]) -> str | list[str]:
    return _names(columns) if len(columns) > 1 else columns[0].name


def _files(table: Surveyed, folder: Path, times: Iterable[Column], grows: bool = False) -> Keys:
    return {
        "path": table.pattern(folder, grows),
        "encoding": None if table.encoding == "utf-8" else table.encoding,
        "time_format": next((one.time_format for one in times if one.time_format), None),
    }


def _is_text(column: Column) -> bool:
    return max(column.times, column.numbers, column.flags, column.vectors) < MOSTLY


def log_section(log: Log, folder: Path, is_views: bool) -> Keys:
    overwritten = is_views and snake_case(log.time.name).startswith("last_")
    context = ("device",) if is_views else ("position", "surface", "device")
    return {
        **_files(log.table, folder, [log.time], grows=True),
        "user": log.user.name,
        "item": _key(log.item),
        "last_time" if overwritten else "time": log.time.name,
        **{role: _first(log.table.columns, role) for role in context},
    }


def card_columns(items: Keyed) -> list[Column]:
    """Return the text columns, genres first and people last, so that truncation cuts the least telling."""
    columns = items.table.columns
    ruled = [one for role in ("no_content", "offer", "min_age", "exclude_if") for one in named(columns, role)]
    texts = [one for one in columns if _is_text(one) and one not in (*items.key, *ruled)]
    genres, people = named(texts, "genre"), named(texts, "people")
    return sorted(texts, key=lambda one: (one not in genres, one in people))


def items_section(db: Connection, items: Keyed, folder: Path) -> Keys:
    columns = [one for one in items.table.columns if one is not items.key[0]]
    times = [one for one in columns if one.times > MOSTLY]
    numbers = [one for one in columns if one.numbers > MOSTLY]
    flags = [one for one in columns if one.flags > MOSTLY]
    texts = card_columns(items)
    title = _first([*texts, *filter(_is_text, items.key)], "title")
    title = title or next(
        (one.name for one in texts if one.length < 80 and one.distinct > MOSTLY * one.filled), None
    )
    offer = next(iter(named(columns, "offer")), None)
    return {
        **_files(items.table, folder, times),
        "key": _key(items.key),
        "snapshot": _first(times, "snapshot"),
        "title": title,
        "card": [name for name in _names(texts) if name != title],
        "genre": _first(texts, "genre"),
        "people": _names(named(texts, "people")),
        "released": _first(times + numbers, "released"),
        "duration": _first(numbers, "duration"),
        "vectors": _names(one for one in columns if one.vectors > MOSTLY),
        "available_from": _first(times, "available_from"),
        "available_until": _first(times, "available_until"),
        "exclude_if": _names(named(columns, "exclude_if") + named(flags, "gone")),
        "min_age": _first(columns, "min_age"),
        "offer": offer and offer.name,
        "offer_order": offer and _offer_order(db, items.table, offer),
        "series": items.key[0].name if len(items.key) > 1 else None,
    }


def _offer_order(db: Connection, table: Surveyed, offer: Column) -> list[str]:
    """Users of unknown offers get the first, so a rental never is."""
    rows = db.execute(f"""
        select {offer.sql} as offer from {table.relation} where offer is not null group by offer
        order by regexp_matches(offer, '(?i)tvod|^est$|rent|buy|purchase'), count(*) desc, offer""")
    return [name for (name,) in rows.fetchall()]


def users_section(users: Keyed, folder: Path, with_profile: bool) -> Keys:
    columns = [one for one in users.table.columns if one not in users.key]
    private = [one for role in ("no_content", "personal", "offers") for one in named(columns, role)]
    return {
        **_files(users.table, folder, named(columns, "snapshot")),
        "key": users.key[0].name,
        "snapshot": _first((one for one in columns if one.times > MOSTLY), "snapshot"),
        "age": _first(columns, "age"),
        "offers": _first(columns, "offers"),
        "profile": _names(one for one in columns if with_profile and _is_text(one) and one not in private),
    }
