"""Propose the age rule: how titles are rated, and what each user may see."""

import tomlkit

from recsys_dagster.onboarding.proposal.answers import Answers, Keys
from recsys_dagster.onboarding.proposal.conditions import NO, YES, matching
from recsys_dagster.onboarding.proposal.names import named
from recsys_dagster.onboarding.proposal.ratings import (
    ADULT,
    Codes,
    flag_columns,
    rating_columns,
    user_columns,
    years_sql,
)
from recsys_dagster.onboarding.proposal.tables import MOSTLY, Column, Keyed, Surveyed
from recsys_dagster.sources.ages import is_unrated


def age_rule(items: Keyed | None, users: Keyed | None, answers: Answers) -> tuple[Keys, Keys]:
    """Return the keys of [items] and of [users]. Without rated titles, a user's age would bind nothing."""
    if not items or answers.get("items.min_age", "") is None:
        return {}, {}
    codes: Codes = answers.get("items.age_codes") or {}
    ratings = items.table.find(*answers.names("items.min_age")) or rating_columns(items, codes)
    adult_flags = flag_columns(items, "adult")
    if ratings:
        rating = _strictest_rating(items.table, ratings, codes, answers)
        _ask_about_unknown_codes(items.table, rating, codes, "items.min_age", answers)
    elif users and (flag := _flag_as_rating(items, users)):
        rating, codes = flag[0], flag[1] | codes
    else:
        _ask_if_children_are_marked(items, users, answers)
        return {"exclude_if": [one.name for one in adult_flags]}, {}
    age, codes = _users_age(users, rating, codes, answers) if users else (None, codes)
    rated = years_sql(items.table, rating, codes)
    if not age and "items.min_age" not in answers and not _any(items.table, f"{rated} = 0"):
        raise answers.ask(
            f"Every title is restricted by {rating.name}, and no user's age is known, so every list would be empty.",
            {
                "If a table of users has ages": ["users.age=COLUMN"],
                "To ignore the ratings": ["items.min_age="],
            },
        )
    missed = [one for one in adult_flags if _any(items.table, f"text_flag({one.sql}) and {rated} < {ADULT}")]
    keys = {"min_age": rating.name, "age_codes": codes, "exclude_if": [one.name for one in missed]}
    return keys, {"age": age.name} if age else {}


def _any(table: Surveyed, test: str) -> bool:
    return bool(table.value(f"select bool_or({test}) from {table.relation}"))


def _flag_codes(flag: Column, if_true: int, if_false: int) -> Codes:
    """The other spelling is there for the day when a row first has it."""
    yes, no = matching(flag.common, YES) or ["true"], matching(flag.common, NO) or ["false"]
    return dict.fromkeys(yes, if_true) | dict.fromkeys(no, if_false)


def _flag_as_rating(items: Keyed, users: Keyed) -> tuple[Column, Codes] | None:
    """Return a flag that parts children's titles from the rest, and its codes, unless they would misread an age."""
    limits = user_columns(users)
    ages = {value for one in limits if one not in flag_columns(users, "kids") for value in one.common}
    flags = [(one, _flag_codes(one, ADULT, 0)) for one in flag_columns(items, "adult")]
    flags += [(one, _flag_codes(one, 0, ADULT)) for one in flag_columns(items, "kids")]
    return next((one for one in flags if limits and not any(one[1].get(age) for age in ages)), None)


def _inline(codes: dict[str, object]) -> str:
    pairs = (f"{tomlkit.key(code).as_string()} = {age}" for code, age in codes.items())
    return f"items.age_codes={{ {', '.join(pairs)} }}"


def _strictest_rating(table: Surveyed, ratings: list[Column], codes: Codes, answers: Answers) -> Column:
    for one in ratings:
        laxer = (
            f"coalesce({years_sql(table, one, codes)}, {ADULT}) < {years_sql(table, other, codes)}"
            for other in ratings
        )
        if one.full >= MOSTLY * max(other.full for other in ratings) and not _any(table, " or ".join(laxer)):
            return one
    raise answers.ask(
        f"{' and '.join(one.name for one in ratings)} in {table.name} look like age ratings, and they disagree.",
        {f"To go by {one.name}": [f"items.min_age={one.name}"] for one in ratings},
    )


def _ask_about_unknown_codes(
    table: Surveyed, column: Column, codes: Codes, key: str, answers: Answers
) -> None:
    """A few stray values are left to the run, which takes them on the safe side."""
    unread = f"""
        select {column.sql}, count(*) from {table.sample}
        where {column.sql} is not null and {years_sql(table, column, codes)} is null group by all order by 2 desc, 1"""
    counts = dict(table.db.execute(unread).fetchall())
    unknown = [value for value in counts if not is_unrated(value)]
    if sum(counts[value] for value in unknown) > 0.05 * column.filled and "items.age_codes" not in answers:
        raise answers.ask(
            f"{column.name} in {table.name} seems to hold ages or age ratings, but the years of these are not "
            f"known: {', '.join(map(repr, unknown[:12]))}.",
            {
                "To give their years": [_inline({**codes, **dict.fromkeys(unknown[:12], "YEARS")})],
                "If it is no rule": [f"{key}="],
            },
        )


def _ask_if_children_are_marked(items: Keyed, users: Keyed | None, answers: Answers) -> None:
    marks = [one for one in user_columns(users) if not named([one], "age")] if users else []
    if users and marks and "items.min_age" not in answers and "users.age" not in answers:
        raise answers.ask(
            f"{marks[0].name} in {users.table.name} limits what a user may see, but no column of "
            f"{items.table.name} looks like an age rating.",
            {
                "If one is": ["items.min_age=COLUMN"],
                "To offer every title to children too": ["items.min_age="],
            },
        )


def _users_age(users: Keyed, rating: Column, codes: Codes, answers: Answers) -> tuple[Column | None, Codes]:
    """Return the column that allows no user more than the others do, and the codes that read it."""
    table, kids = users.table, flag_columns(users, "kids")
    if "users.age" in answers:
        return next(iter(table.find(*answers.names("users.age"))), None), codes
    ages = [one for one in user_columns(users) if one not in kids]
    if kids and not ages and rating.flags > MOSTLY and named([rating], "kids"):
        return kids[0], _flag_codes(kids[0], 0, ADULT) | codes
    for one in ages:
        age = f"least(coalesce({years_sql(table, one, codes)}, 0), {ADULT})"
        wrong = [f"{age} > {years_sql(table, other, codes)}" for other in ages if other is not one]
        wrong += [f"text_flag({flag.sql}) and {age} > 16" for flag in kids]
        if one.full >= MOSTLY * max(other.full for other in ages) and not _any(
            table, " or ".join(wrong) or "false"
        ):
            _ask_about_unknown_codes(table, one, codes, "users.age", answers)
            return one, codes
    if not ages and not kids:
        return None, codes
    choices = {f"To go by {one.name} alone": [f"users.age={one.name}"] for one in ages}
    for flag in kids:
        if not {*flag.common} & {*rating.common}:  # a code counts in both columns
            settings = [f"users.age={flag.name}", _inline({**codes, **_flag_codes(flag, 7, ADULT)})]
            choices[f"To go by {flag.name}, with children taken as 7"] = settings
    names = " and ".join(one.name for one in ages + kids)
    problem = "disagree about what some users may see" if ages else "marks children, but gives no age"
    raise answers.ask(
        f"Titles are rated by {rating.name}. In {table.name}, {names} {problem}.",
        choices | {"To give everyone only unrestricted titles": ["users.age="]},
    )
