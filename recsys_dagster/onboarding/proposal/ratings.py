"""Find the columns that hold age ratings or ages."""

import re

from recsys_dagster.onboarding.proposal.conditions import matching
from recsys_dagster.onboarding.proposal.names import named
from recsys_dagster.onboarding.proposal.tables import MOSTLY, Column, Keyed, Surveyed
from recsys_dagster.sources.ages import years
from recsys_dagster.sources.conversion import Cell, convert

ADULT = 18
USUAL_LIMITS = {0, 3, 4, *range(6, 19), 21}
PLAINLY_A_RATING = r"(?i)(tv|pg|nc|fsk|pegi|usk|ma?|r)[- _]?\d|tv[- _]|(pg|12a|1[2-8]\+)$"
Codes = dict[str, int]


def rating_columns(items: Keyed, codes: Codes) -> list[Column]:
    """Return the columns that hold age ratings, by name or by their values. Stars out of ten are none."""
    told = [one for one in named(items.others, "min_age") if one.flags < MOSTLY or one.numbers > MOSTLY]
    seen = [one for one in items.others if one.has_few_values and _holds_ratings(items.table, one, codes)]
    return list(dict.fromkeys(told + seen))


def user_columns(users: Keyed) -> list[Column]:
    """Return the columns that say what a user may see."""
    coded = [one for one in users.others if one.has_few_values]
    limits = [one for one in named(users.others, "max_rating") if one.flags < MOSTLY]
    ages = named(users.others, "age") + [one for one in coded if _holds_codes(users.table, one, {})]
    return list(dict.fromkeys(limits + ages + flag_columns(users, "kids")))


def _holds_ratings(table: Surveyed, column: Column, codes: Codes) -> bool:
    is_named = bool(named([column], "maybe_min_age"))
    has_code = any(years(value, codes) is not None for value in column.common)
    if (is_named and has_code) or _holds_codes(table, column, codes):
        return True
    if column.numbers < 1:
        audiences = matching(column.common, "(kid|child(ren)?|teen|adult)s?|mature|all_ages")
        return len(audiences) > max(1, column.distinct / 2) and not named([column], "genre")
    numbers = {float(value) for value in column.common if re.fullmatch(r"\d+(\.0)?", value)}
    are_limits = len(numbers) == column.distinct and numbers <= USUAL_LIMITS and max(numbers) > 10
    is_ladder = 2 < len(numbers) < 7 and ADULT in numbers and bool(numbers & {0, 16})
    return are_limits and (is_named or (is_ladder and not named([column], "episode", "stock", "duration")))


def _holds_codes(table: Surveyed, column: Column, codes: Codes) -> bool:
    """M, G and 12 could be sizes or sexes, so it takes a code such as PG or TV-14."""
    values = {*column.common}
    if not (values >= {"G", "R"} or any(re.match(PLAINLY_A_RATING, value) for value in values)):
        return False
    read = table.value(f"select count({years_sql(table, column, codes)}) from {table.sample}")
    return bool(read > column.filled / 2)


def years_sql(table: Surveyed, column: Column, codes: Codes) -> str:
    """Return the SQL by which a run reads the column."""
    texts = table.value(
        f"select list(distinct {column.sql}) from {table.relation} where {column.sql} is not null"
    )
    ages = {text: age for text in texts if (age := years(text, codes)) is not None}
    return convert(Cell(column.sql, "VARCHAR", in_text_file=True, ages=ages), "age")


def flag_columns(source: Keyed, role: str) -> list[Column]:
    return [one for one in named(source.others, role) if one.flags > MOSTLY]
