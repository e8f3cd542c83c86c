"""The catalogue and the users as they were known on a date."""

from datetime import date, datetime, timedelta

from recsys_dagster.packaged import query
from recsys_dagster.project import Project
from recsys_dagster.store import Connection

NO_USERS = """
    select null::text as user_id, null::integer as age, null::text[] as offers, null::text as region,
        null::text as profile, false as withdrawn, null::date as dated, null::date as known_on
    where false"""


NO_VIEWS = """
    select '' as user_id, '' as item_id, '' as series, now() as viewed_at, '' as device, today() as known_on
    where false"""


def premieres_until(project: Project, cutoff: date) -> datetime:
    """Return the last instant at which a cutoff's lists are expected to be published.

    Titles that the catalogue announces for the time up to then are ranked ahead of their arrival.
    """
    return project.end_of(cutoff + timedelta(days=2 if project.publish else 0))


def define_as_of(db: Connection, project: Project, cutoff: date, instant: datetime | None = None) -> None:
    """Define the views `items_now` (if `catalog` is attached) and `users_now`.

    `instant` chooses among rows that share a key, and is by default the end of the cutoff.
    For the newest rows, pass `date.max` and the instant of use.
    """
    instant = instant or project.end_of(min(cutoff, project.today()))
    moment = {"cutoff": f"date '{cutoff}'", "instant": f"timestamptz '{instant.isoformat()}'"}
    attached = {name for (name,) in db.execute("show tables").fetchall()}
    if "views" not in attached:  # a project that an LLM teaches needs no log
        db.execute(f"create temp view views as {NO_VIEWS}")
    if "catalog" in attached:
        db.execute(query("sources/items_now").format(**moment))
    users = query("sources/users_now").format(**moment) if "users" in attached else NO_USERS
    db.execute(f"create or replace temp view users_now as {users}")
