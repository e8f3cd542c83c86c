"""What the simulated viewers are shown and what they view, one day at a time."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from recsys_dagster.onboarding.simulation.reactions import Habits, reactions
from recsys_dagster.onboarding.simulation.service import DEVICES, OFFERS, SECONDS_A_DAY, SURFACES
from recsys_dagster.onboarding.simulation.world import UNPLAYABLE, World

REWATCH_SHARE = 0.06
ROW_LENGTH = 8
ROWS_SHOWN_PER_VIEW = 0.2
PLAYABLE_SHARE = 0.85  # about this share of choices is one that the viewer may play


def daily_logs(world: World, impressions: bool) -> Iterator[tuple[pa.Table, pa.Table]]:
    """Yield each day's views and impressions. Without impressions, that table is empty.

    Both have `profile_id`, `series_id`, `service_type`, `at` and `device`; impressions also have
    `position` and `surface`, and views the columns of `reactions` if the service has grades.
    """
    service = world.service
    choices_a_day = service.views / service.days / PLAYABLE_SHARE
    previous, habits = np.full(service.users, -1), Habits(world)
    for day in range(service.days):
        random = service.random("activity", day)
        viewers, seconds = _visits(world, day, choices_a_day, random)
        rewatches = (previous[viewers] >= 0) & (random.random(len(viewers)) < REWATCH_SHARE)
        titles = np.where(rewatches, previous[viewers], world.choose(viewers, day, random))
        titles = habits.prevail(viewers, titles, day) if service.repeats else titles
        previous[viewers] = titles
        shown, followed = _rows(world, day, choices_a_day * ROWS_SHOWN_PER_VIEW * impressions, random)
        yield pa.concat_tables([_log(world, day, viewers, titles, seconds, "sought"), followed]), shown


def _visits(world: World, day: int, expected: float, random: np.random.Generator) -> tuple[np.ndarray, ...]:
    """Return who comes, and at which second of the day. Weekends are busier."""
    busyness = 1.25 if world.service.date_of(day).weekday() >= 5 else 0.9
    activity = world.viewers.activity * (world.viewers.joined <= day)
    counts = random.poisson(expected * busyness * activity / max(activity.sum(), 1e-9))
    viewers = np.repeat(np.arange(len(counts)), counts)
    hours = world.viewers.hour[viewers] + random.normal(scale=1.5, size=len(viewers))
    return viewers, (hours * 3600).astype(int) % SECONDS_A_DAY


def _rows(world: World, day: int, expected: float, random: np.random.Generator) -> tuple[pa.Table, pa.Table]:
    """Return the rows of titles that the service's present recommender shows, and the views that follow.

    It puts likelier titles first, so position is confounded with relevance as in a real log.
    """
    visitors, seconds = _visits(world, day, expected, random)
    row = np.repeat(np.arange(len(visitors)), ROW_LENGTH)
    titles = world.choose(visitors[row], day, random)
    _, distinct = np.unique(row * world.service.titles + titles, return_index=True)
    kept = distinct[world.offer(visitors[row[distinct]], titles[distinct], day) != UNPLAYABLE]
    row, titles = row[kept], titles[kept]
    guess = np.log(world.affinity(visitors[row], titles, day)) + random.normal(scale=1.5, size=len(row))
    titles = titles[np.lexsort((-guess, row))]
    viewers, seconds = visitors[row], seconds[row]
    positions = np.arange(len(row)) - np.searchsorted(row, row) + 1
    surfaces = pa.array(SURFACES).take((random.random(len(visitors)) < 0.3).astype(int)[row])

    shown = _log(world, day, viewers, titles, seconds)
    shown = shown.append_column("position", pa.array(positions)).append_column("surface", surfaces)
    viewed = world.respond(viewers, titles, positions, day, random)
    a_minute_later = np.minimum(seconds[viewed] + 60, SECONDS_A_DAY - 1)
    return shown, _log(world, day, viewers[viewed], titles[viewed], a_minute_later, "shown")


def _log(
    world: World, day: int, viewers: np.ndarray, titles: np.ndarray, seconds: np.ndarray, found: str = ""
) -> pa.Table:
    """Return the playable pairs as rows of a log. For views, `found` says how the titles were come by."""
    offers = world.offer(viewers, titles, day)
    viewers, titles, offers, seconds = (
        column[offers != UNPLAYABLE] for column in (viewers, titles, offers, seconds)
    )
    away = seconds // 600 % 5 == 0  # a fifth of the time, on another device than usual
    columns = {
        "profile_id": world.viewers.ids.take(viewers),
        "series_id": world.titles.ids.take(titles),
        "service_type": pa.array(OFFERS).take(offers),
        "at": world.service.instants(day * SECONDS_A_DAY + seconds),
        "device": pa.array(DEVICES).take((world.viewers.device[viewers] + away) % len(DEVICES)),
    }
    if found and world.service.grades:
        columns |= reactions(world, viewers, titles, day, found)
    return pa.table(columns)
