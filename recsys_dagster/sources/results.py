"""What reading a source found out, besides its rows."""

from datetime import date

from recsys_dagster.project import Project
from recsys_dagster.sources.arrival import Unfinished
from recsys_dagster.store import SourceTable, Store, connect
from recsys_dagster.store.home import SOURCES
from recsys_dagster.store.table import peek


class SourceRead(SourceTable):
    origin: str = ""
    """A digest of the files, settings and code that it was read with."""
    expires: float = float("inf")
    """The Unix time at which the clock alone will change it: a row's time comes, or today ends."""
    evidence: date | None = None
    """The latest date that any of its rows or dumps has. The days before it are whole."""
    marked: date | None = None
    """The latest date whose dump is marked as whole."""
    unfinished: list[Unfinished] = []
    awaited: date | None = None
    """The first date whose dump is still arriving."""
    # What the next read is compared with.
    file_sizes: dict[str, int] = {}
    has_marker: bool = False
    dump_in_force: tuple[date, int, int] | None = None
    """Its date, rows and files."""

    def read_again_at(self, unix_time: float | None) -> None:
        self.expires = min(self.expires, unix_time or self.expires)


class ViewLog(SourceRead):
    first_date: date = date.min
    last_date: date = date.min
    complete_through: date = date.min


def kind_of(source: str) -> type[SourceRead]:
    return ViewLog if source == "views" else SourceRead


def stored_sources(project: Project, store: Store) -> dict[str, SourceRead]:
    """Return the sources as they were last read."""
    with connect(project) as db:
        return {name: table.read_as(kind_of(name)) for name in SOURCES if (table := peek(db, store, name))}
