"""Where days begin. DuckDB dates the rows, so its time-zone database decides, and not Python's."""

from datetime import UTC, date, datetime, timedelta
from functools import cache

from recsys_dagster.packaged import query

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def start_of(day: date, zone: str) -> datetime:
    """Return the first instant of `day`, in UTC."""
    return EPOCH + timedelta(microseconds=_starts(zone, day.year)[day.timetuple().tm_yday - 1])


def date_at(instant: datetime, zone: str) -> date:
    in_utc = instant.astimezone(UTC).date()
    nearby = (in_utc + timedelta(days=shift) for shift in (1, 0, -1))
    return next(day for day in nearby if start_of(day, zone) <= instant)


@cache
def _starts(zone: str, year: int) -> list[int]:
    import duckdb

    with duckdb.connect(config={"threads": 1}) as db:
        rows = db.execute(query("project/day_starts"), {"zone": zone, "year": year}).fetchall()
    return [start for (start,) in rows]
