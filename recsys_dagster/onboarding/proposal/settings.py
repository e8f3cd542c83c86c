"""Propose the settings that follow from the data: the horizon, repeats, the model and the zone."""

from datetime import date

from recsys_dagster.content.encoder import MULTILINGUAL_MODEL
from recsys_dagster.onboarding.proposal.names import named
from recsys_dagster.onboarding.proposal.tables import Column, Log
from recsys_dagster.packaged import query
from recsys_dagster.project.content import Embedding
from recsys_dagster.store import Connection, literal

HORIZONS = (1, 3, 7, 14, 30, 90)
ENOUGH_USERS = 100  # fewer make a window's metrics too noisy to compare
CLEAR_HABIT = 0.15  # of views: so many more are repeats than chance would make
ENOUGH_WINDOWS = 6  # to train on, validate and evaluate


def pace(db: Connection, views: Log, time_format: str | None) -> tuple[date | None, int, str]:
    """Return the log's first date, the shortest horizon in which enough users come back, and why."""
    month_first = db.execute(rf"""
        select bool_or(regexp_matches({views.time.sql}, '^\d\d?[/-](1[3-9]|[23]\d)[/-]\d{{4}}'))
        from {views.table.relation}""").fetchall()[0][0]
    readings = [f"text_time({views.time.sql}, '12:00', '{'%m/%d/%Y' if month_first else '%d/%m/%Y'}')"]
    if time_format:
        readings.insert(0, f"try_strptime({views.time.sql}, {literal(time_format)})")
    db.execute(f"""
        create temp table plays as
        select distinct {views.user.sql} as user_id, {views.item[0].sql} as item_id,
            coalesce({", ".join(readings)})::date as day
        from {views.table.relation} where day between '1971-01-02' and today();
        create temp table visits as select distinct user_id, day from plays""")
    first, last, users = db.execute(
        "select min(day), max(day), count(distinct user_id) from visits"
    ).fetchall()[0]
    if first is None:
        return None, 7, "A guess: no time could be read."
    fitting = [days for days in HORIZONS if days * ENOUGH_WINDOWS <= (last - first).days] or [1]
    rows = db.execute(query("onboarding/pace"), {"horizons": fitting}).fetchall()
    if not rows:
        return first, min(7, fitting[-1]), "A guess: no user came back on a later day."
    wanted = min(ENOUGH_USERS, users / 4)
    days, returning, gap = next((row for row in rows if row[1] >= wanted and row[0] >= row[2]), rows[-1])
    why = f"About {returning:,.0f} users come back in such a window; the usual gap in days is {gap:g}."
    return first, days, why


def habit(db: Connection) -> str | None:
    """Return why lists should repeat titles, if users clearly come back to them. `pace` has been called."""
    [(share, by_chance)] = db.execute(query("onboarding/habit")).fetchall()
    if not share or share - by_chance < CLEAR_HABIT:
        return None
    return f"{share:.0%} of views repeat one of an earlier day. Remove this key to list only new titles."


def is_japanese(texts: list[Column]) -> bool:
    return any(column.japanese > 0.2 for column in texts)


def embedding_model(texts: list[Column]) -> tuple[str, str]:
    """Return a model that reads the text's language, and why."""
    prose = [column for column in texts if column.length > 60 and column.spaced > 0.9]
    if is_japanese(texts):
        return MULTILINGUAL_MODEL, "The text is Japanese."
    words = [column for column in texts if column not in named(texts, "people")]  # Zoë writes in English
    if any(column.foreign > 0.3 for column in words) or (prose and max(one.english for one in prose) < 0.25):
        return MULTILINGUAL_MODEL, "The text does not look English."
    return Embedding().model, f"The text looks English. For other languages: {MULTILINGUAL_MODEL}"
