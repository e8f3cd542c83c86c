"""Propose the columns that say how much a view was liked, and their grades."""

import re
from math import log as logarithm

from recsys_dagster.onboarding.proposal.answers import Answers, Keys
from recsys_dagster.onboarding.proposal.names import named, snake_case
from recsys_dagster.onboarding.proposal.tables import MOSTLY, Column, Keyed, Log, Surveyed
from recsys_dagster.sources.feedback_checks import LONGEST_SHARE

RATING_SCALES = {1: [1, 1], 5: [3, 4, 5], 10: [6, 8, 10], 100: [60, 80, 100]}  # by the highest rating
PER_SECOND = {"ms|milliseconds": 1000, "s|secs?|seconds": 1, "mins?|minutes": 1 / 60}
UNIT_RATIOS = (1, 60, 1000, 60_000, 1 / 60, 1 / 1000)
SECONDS_FOR_A_VIEW = 30
MANY_ZEROS = 0.2


def rating_keys(log: Log, answers: Answers) -> Keys:
    for column in _columns(log, "rating", answers, "rating"):
        lowest, highest = _quantiles(log.table, column, 0, 1)
        grades = next((grades for top, grades in RATING_SCALES.items() if highest <= top), None)
        # Many sites write 0 or -1 for "not rated", which must not become a dislike.
        unrated = sum(count for text, count in column.common.items() if re.fullmatch(r"(0|-1)(\.0+)?", text))
        is_sound = lowest < highest and (highest <= 1 or unrated < MANY_ZEROS * column.filled)
        is_own = column.distinct <= (3 if highest <= 1 else 101) and _differs_by_user(log, column)
        if "views.rating" in answers or (grades and is_sound and is_own):
            return {"rating": column.name, "rating_grades": grades}
    return {}


def watched_keys(log: Log, items: Keyed | None, duration: str | None, answers: Answers) -> Keys:
    for column in _columns(log, "watched", answers, "share_watched", "time_watched"):
        keys: Keys = {"watched": column.name}
        middle, long, longest = _quantiles(log.table, column, 0.5, 0.9, 1)
        if {"views.watched_grades", "views.watched_per_duration"} & {*answers}:
            return keys
        if not named([column], "time_watched"):
            if middle <= LONGEST_SHARE and longest > 0 and not (column.flags == 1 and longest == 1):
                return keys | {"watched_grades": [0.25, 0.9]}
            if LONGEST_SHARE < long <= 100:
                return keys | {"watched_grades": [25, 90]}
        elif items and (lengths := items.table.find(duration or "")):
            if ratio := _unit_ratio(column, long, items.table, lengths[0]):
                return keys | {"watched_per_duration": ratio}
        elif (unit := _per_second(column)) and long >= 4 * SECONDS_FOR_A_VIEW * unit:
            return keys | {"watched_grades": [SECONDS_FOR_A_VIEW * unit]}
        if "views.watched" in answers:
            return keys
    return {}


def _columns(log: Log, key: str, answers: Answers, *roles: str) -> list[Column]:
    """Return the numeric columns that may play a role: the one that was answered, or else by their names."""
    spare = [one for one in log.table.columns if one not in (log.user, log.time, *log.item)]
    chosen = (
        log.table.find(*answers.names(f"views.{key}")) if f"views.{key}" in answers else named(spare, *roles)
    )
    return [one for one in chosen if one.numbers > MOSTLY > one.times]


def _quantiles(table: Surveyed, column: Column, *shares: float) -> list[float]:
    return table.value(
        f"select quantile_disc(text_number({column.sql}), {[*shares]}::double[]) from {table.sample}"
    )


def _differs_by_user(log: Log, column: Column) -> bool:
    """A title's own score or age rating may have been joined to the log."""
    differs = f"""select count(distinct {column.sql}) > 1 as differs from {log.table.sample}
                  group by {log.item[0].sql} having count({column.sql}) > 1"""
    return bool(log.table.value(f"select coalesce(bool_or(differs), true) from ({differs})"))


def _per_second(column: Column) -> float | None:
    name = snake_case(column.name)
    return next((size for unit, size in PER_SECOND.items() if re.search(f"(^|_)({unit})(_|$)", name)), None)


def _unit_ratio(watched: Column, long_play: float, catalogue: Surveyed, duration: Column) -> float | None:
    """Go by the columns' names or, failing that, by a long play being about as long as a usual title."""
    if (ours := _per_second(watched)) and (theirs := _per_second(duration)):
        return round(ours / theirs, 9)
    [usual] = _quantiles(catalogue, duration, 0.5) or [0]
    if min(usual, long_play) <= 0:
        return None
    misfit, ratio = min((abs(logarithm(long_play / usual / ratio)), ratio) for ratio in UNIT_RATIOS)
    return round(ratio, 9) if misfit < logarithm(4) else None
