"""Choose the text that describes a title or a user. It goes to an LLM endpoint, so nothing private may."""

from collections.abc import Collection

from recsys_dagster.onboarding.proposal.casting import Cast
from recsys_dagster.onboarding.proposal.names import named
from recsys_dagster.onboarding.proposal.tables import MOSTLY, Column, Keyed, Surveyed
from recsys_dagster.packaged import query


def public_columns(source: Keyed, cast: Cast, ruled: Collection[Column]) -> list[Column]:
    """Return the text columns that are neither a rule nor private, by name or by their values."""
    private = named(source.others, "private", *["personal"] * (source is cast.users))
    texts = [one for one in source.others if one.is_text and one not in (*ruled, *private)]
    _list_people(source.table, cast)
    return [one for one in texts if not _holds_secrets(source.table, one)]


def card_columns(public: list[Column]) -> list[Column]:
    """Return those with words, genres first and people last, so that truncation cuts the least telling."""
    genres, people = named(public, "genre"), named(public, "people")
    return sorted(filter(has_words, public), key=lambda one: (one not in genres, one in people))


def has_words(column: Column) -> bool:
    """Codes such as a7349 say nothing to a reader, and may be IDs."""
    is_code = [
        value.isascii() and " " not in value.replace(", ", "") and any(map(str.isdigit, value))
        for value in column.common
    ]
    return sum(is_code) < MOSTLY * len(is_code)


def _list_people(table: Surveyed, cast: Cast) -> None:
    """Make `people`: every ID, login and name by which the export knows a user."""
    columns = [
        (log.table, one)
        for log in (cast.views, cast.impressions)
        if log
        for one in [log.user, *named(log.table.columns, "user")]
    ]
    if users := cast.users:
        names = [one for one in named(users.others, "user", "title") if one.distinct > one.filled / 2]
        columns += [(users.table, one) for one in users.key + names]
    lists = [f"select lower({one.sql}) from {source.relation}" for source, one in dict.fromkeys(columns)]
    table.db.execute(
        f"create or replace temp table people (name) as {' union '.join(['select null::text', *lists])}"
    )


def _holds_secrets(table: Surveyed, column: Column) -> bool:
    """A synopsis may quote an address or a sum now and then. A column of unknown meaning may not."""
    table.db.execute(f"create or replace temp view cells as select {column.sql} as text from {table.sample}")
    ((contacts, business, users),) = table.db.execute(query("onboarding/private_values")).fetchall()
    if named([column], "description", "genre", "people") or column in named(table.columns, "title")[:1]:
        return bool(contacts > 0.02 or max(business, users) > 0.3)
    return bool(contacts > 0 or max(business, users) > 0.1)
