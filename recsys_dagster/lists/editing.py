"""An editor's hand on finished lists: pins and quotas. Nothing enters that the rules keep from its user."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta

from recsys_dagster.lists.conditions import define_conditions, meets
from recsys_dagster.packaged import query
from recsys_dagster.project import Project
from recsys_dagster.project.page import Pin, Quota
from recsys_dagster.sources.grades import define_graded_views
from recsys_dagster.store import Connection, fetch_value, has_table

ROOM = 10_000_000  # ranks for each addition, so that it stands below all before it


@dataclass(frozen=True)
class Lists:
    """Some lists with their reserves. A list is a user's or, with `default_of`, an audience's."""

    rows: str
    """A query with `user_id`, `default_of`, `audience`, `series`, `item_id` and `rank`, of allowed titles only."""
    size: int
    shelf: str | None = None
    shared: tuple[str, ...] = ()
    """The other columns that all rows of one list share."""
    slot: str = "''"
    """SQL for what tells a user's lists apart."""
    may_add: str = "true"
    """SQL on `item_id`: which titles a quota may bring in."""
    is_free: str = "true"
    """SQL on a list's columns and `series`: whether the rest of the page leaves that title to it."""


@dataclass
class Editor:
    """`db` has the rules, `barred_titles` and `blocked_series` defined. It adds `unnamed_series`."""

    db: Connection
    project: Project
    cutoff: date
    day: date
    """On which the lists are shown."""
    known_on: date
    """The date of the catalogue's dump."""
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.conditions, self._additions = define_conditions(self.db, self.known_on), 0
        self.db.execute(f"create or replace temp view unnamed_series as {query('lists/unnamed_series')}")
        self.pins = [pin for pin in self.project.pins if pin.holds_on(self.day)]
        quotas = [quota for quota in self.project.quotas if quota.holds_on(self.day)]
        self.quotas = [quota for quota in quotas if quota.where in self.conditions]
        self.notes += [
            f"WARNING: The quota {quota.where!r} is not applied: the catalogue has not been read since it was set."
            for quota in quotas
            if quota not in self.quotas
        ]

    def acts_on(self, shelf: str | None) -> bool:
        return any(edit.shelf == shelf for edit in (*self.pins, *self.quotas))

    def edit(self, lists: Lists, into: str, fill_from: str | None = None) -> str:
        """Return a query for the rows with `placed_by`, and the ranks that they have under the day's pins and quotas.

        It reads the new temp table `into`, unless there is nothing to do. `fill_from` is a query for every list that
        there should be, in the columns of its rows, and has popular titles fill each.
        """
        db, pins = self.db, [pin for pin in self.pins if pin.shelf == lists.shelf]
        quotas = [quota for quota in self.quotas if quota.shelf == lists.shelf]
        if not (pins or quotas or fill_from):
            return f"select *, null::text as placed_by from ({lists.rows})"
        shape = {"size": lists.size, "slot": lists.slot, "shared": ", ".join(["audience", *lists.shared])}
        db.execute(_query("pool").format(rows=lists.rows, lists=fill_from or "from pool", **shape))
        for pin in pins:
            self._pin(pin)
        if fill_from:
            self._top_up(lists, "true", lists.size, quotas)
        for quota in quotas:
            if quota.at_least:
                self._top_up(lists, meets(quota.where), quota.at_least, quotas)
                db.execute(_query("floor").format(meets=meets(quota.where)), {"count": quota.at_least})
            if quota.at_most is not None:
                self._top_up(lists, f"not {meets(quota.where)}", lists.size - quota.at_most, quotas)
        for quota in (quota for quota in quotas if quota.at_most is not None):
            db.execute(_query("cap").format(meets=meets(quota.where)), {"count": quota.at_most})
        arranged = _query("arranged").format(size=lists.size, has_quotas=bool(quotas))
        db.execute(f"create or replace temp table {into} as {arranged}; drop table pool")
        for quota in (quota for quota in quotas if quota.at_least):
            self._note_unmet(into, quota)
        return f"select * exclude (owner) from {into}"

    def _pin(self, pin: Pin) -> None:
        columns = self.db.sql("from owners").columns
        values = ", ".join(f"pinned.{column}" for column in columns)
        merge = _query("pin").format(columns=", ".join(columns), values=values)
        if not fetch_value(self.db, merge, item=pin.item, rank=pin.rank, last=self._next_ranks()):
            self.notes.append(f"The pin of {pin.item!r} is in no list: it is unknown, or nobody may get it.")

    def _top_up(self, lists: Lists, wanted: str, count: int, quotas: Sequence[Quota]) -> None:
        """Add popular titles to the lists that have fewer than `count` wanted ones, looking deeper only as needed."""
        db = self.db
        short = _query("short").format(wanted=wanted, count=count)
        find_short = f"create or replace temp table short_lists as {short}"
        if lists.may_add == "false" or not fetch_value(db, find_short):
            return
        if not has_table(db, "recent_viewers"):
            define_graded_views(db, self.project)
            since = self.cutoff - timedelta(days=self.project.horizon_days)
            db.execute(f"create temp table recent_viewers as {_query('recent_viewers')}", {"since": since})
        caps = " + ".join(f"{meets(quota.where)}::integer" for quota in quotas if quota.at_most is not None)
        supply = _query("supply").format(
            wanted=f"{wanted} and {lists.may_add}", caps=caps or "item_id is null"
        )
        db.execute(f"create or replace temp table supply as {supply}")
        deepest, width, last = (
            fetch_value(db, "select max(place) from supply") or 0,
            2 * count + 2,
            self._next_ranks(),
        )
        while True:
            db.execute(_query("top_up").format(is_free=lists.is_free), {"width": width, "last": last})
            if width >= deepest or not fetch_value(db, find_short):
                return
            width *= 8

    def _note_unmet(self, table: str, quota: Quota) -> None:
        short = f"from {table} group by owner having count_if({meets(quota.where)}) < {quota.at_least}"
        if lists := fetch_value(self.db, f"select count(*) from (select owner {short})"):
            self.notes.append(
                f"{lists:,} lists have fewer than the {quota.at_least} titles that the quota {quota.where!r} wants: "
                "their users may get no more, or pins and other quotas leave no room."
            )

    def _next_ranks(self) -> int:
        self._additions += 1
        return self._additions * ROOM


def _query(name: str) -> str:
    return query(f"lists/editing/{name}")
