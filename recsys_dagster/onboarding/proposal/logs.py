"""Find a log's user, item and time: by their names, by the values that they share, or by asking."""

import re

from recsys_dagster.errors import UserError
from recsys_dagster.onboarding.proposal.answers import Answers
from recsys_dagster.onboarding.proposal.joins import (
    is_unique,
    placeholders,
    possible_ids,
    possible_keys,
    shared,
)
from recsys_dagster.onboarding.proposal.names import named
from recsys_dagster.onboarding.proposal.tables import MOSTLY, Column, Log, Surveyed

NEARLY_AS_FULL = 0.95
CLEARLY_SHARED = 0.2
FEWEST_PEOPLE = 10


def fullest_first(columns: list[Column]) -> list[Column]:
    """Keep the order, but put the columns with many gaps last."""
    full = {one: one.full * (1 - sum(placeholders(one).values()) / one.filled) for one in columns}
    enough = NEARLY_AS_FULL * max(full.values(), default=0)
    return sorted(columns, key=lambda one: -min(full[one], enough))


def candidates(table: Surveyed, role: str, answers: Answers) -> list[Column]:
    """Return the columns whose names make them the `user` or the `item`, the best first."""
    if given := table.find(*answers.names(f"views.{role}")):
        return given
    flat = [one for one in table.columns if one.nested < 0.5 and (one.flags < 1 or one.numbers == 1)]
    if named(table.columns, role) or (role == "item" and not _repeating(table, named(flat, "user"))):
        return fullest_first(named(flat, role))
    return fullest_first(named(flat, f"stand_in_{role}"))


def time_of(table: Surveyed, answers: Answers) -> Column | None:
    """Prefer the time of the event to others, a full column to one with gaps, and an instant to a date."""
    if given := table.find(*answers.names("views.time"), *answers.names("views.last_time")):
        return given[0]
    told = named(table.columns, "time")
    ids = named(table.columns, "user", "item", "key")
    times = [one for one in dict.fromkeys(told + table.columns) if one.times > MOSTLY and one not in ids]
    fullest, dumps = max((one.full for one in times), default=0), named(times, "snapshot")
    return min(
        times,
        key=lambda one: (
            one in dumps,
            one.full < NEARLY_AS_FULL * fullest,
            bool(named([one], "other_time")),
            one not in told and one.numbers > MOSTLY,
            one.clocks < 0.5,
        ),
        default=None,
    )


def named_log(table: Surveyed, answers: Answers) -> Log | None:
    """Return the table as a log, if names tell its roles. A catalogue may name who uploaded each title."""
    users, items = candidates(table, "user", answers), candidates(table, "item", answers)
    time = time_of(table, answers)
    if not (users and items and time):
        return None
    titles = [one for one in named(table.columns, "title") if one not in (users[0], items[0])]
    if (
        titles
        and items[0].distinct == items[0].filled
        and answers.section_of(table.shards[0].file) != "views"
    ):
        return None
    return Log(table, users[0], items if table.find(*answers.names("views.item")) else items[:1], time)


def looks_like_log(table: Surveyed, answers: Answers) -> bool:
    """In a log, people and things come back. In a catalogue or a table of users, one of them does not."""
    told = candidates(table, "user", answers)[:1] + candidates(table, "item", answers)[:1]
    if len(_repeating(table, told)) < len(told):
        return False
    if len(told) == 2:
        return True
    words = [one for one in table.columns if one.is_text and (one.spaced > 0.5 or one.japanese > 0.5)]
    is_listing = any(
        is_unique(table, one) for one in named(table.columns, "title") + words if one.nested < 0.5
    )
    if not time_of(table, answers) or (is_listing and not candidates(table, "user", answers)):
        return False
    return bool(told) or len(_repeating(table, possible_ids(table))) > 1


def puzzled_log(table: Surveyed, others: list[Surveyed], answers: Answers) -> Log:
    """Return a log whose names do not tell its roles, if other tables do. Otherwise ask."""
    users, items = candidates(table, "user", answers)[:1], candidates(table, "item", answers)[:1]
    spare = [one for one in table.columns if one not in users + items]
    time = time_of(table, answers) or next(iter(named(spare, "time")), None)  # the check says what is unread
    if not time:
        raise answers.ask(
            f"{table.name} has users and items, but no column of times. Export the log with the date or time "
            f"of each row. Its columns are {_listed(table.columns)}.",
            {"If one of them holds the time": ["views.time=COLUMN"]},
        )
    ids = _repeating(table, [one for one in possible_ids(table) if one in spare and one is not time])
    people = [one for one in others if is_of_users(one)]
    things = [one for one in others if one not in people]
    if not named(table.columns, "item", "stand_in_item"):
        items = items or _joined(table, ids, things)
    ids = [one for one in ids if one not in items and not named([one], "not_a_person")]
    if not named(table.columns, "user"):
        users = users or _joined(table, ids, people)
        if not users and len(ids) == 1 and ids[0].distinct >= FEWEST_PEOPLE and _joined(table, items, things):
            users = ids
    if users and items:
        return Log(table, users[0], items, time)
    raise _question(table, [role for role, found in (("user", users), ("item", items)) if not found], answers)


def is_of_users(table: Surveyed) -> bool:
    """Numbered users and numbered items share values by chance, so here the names decide."""
    is_named = bool(re.search("user|profile|member|customer|viewer|account|subscriber", table.name.lower()))
    keys = named(table.columns, "user", "item") or (named(table.columns, "key") if is_named else [])
    unique = [key for key in keys if is_unique(table, key)]
    is_titled = bool(table.find("title", "headline")) and not is_named
    return bool(unique) and not is_titled and not named(unique, "item")


def _repeating(table: Surveyed, columns: list[Column]) -> list[Column]:
    return [one for one in columns if not is_unique(table, one)]


def _joined(table: Surveyed, columns: list[Column], others: list[Surveyed]) -> list[Column]:
    """Return the column that holds the keys of one of the other tables, if just one clearly does."""
    keys = [(other, key) for other in others for key in possible_keys(other)]
    fits = {one: max((shared(table, one, *key) for key in keys), default=0) for one in columns}
    best = [one for one in columns if fits[one] > max(CLEARLY_SHARED, MOSTLY * max(fits.values()))]
    return best if len(best) == 1 else []


def _listed(columns: list[Column]) -> str:
    return ", ".join(one.name for one in columns)


def _question(table: Surveyed, roles: list[str], answers: Answers) -> UserError:
    cause = (
        f"{table.name} looks like a log, but nothing says which column is the {' and which the '.join(roles)}. "
        f"Its columns are {_listed(table.columns)}."
    )
    if "user" in roles:
        cause += " The user must be a person, and not an order or a visit."
    cause += about_nested(table.columns)
    return answers.ask(cause, {"To say which": [f"views.{role}=COLUMN" for role in roles]})


def about_nested(columns: list[Column]) -> str:
    nested = _listed([one for one in columns if one.nested >= 0.5])
    return nested and f" Lists and nested objects ({nested}) are not IDs: export one flat row for each view."
