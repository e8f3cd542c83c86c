"""What a log's files have lost since they were archived, and what is kept of it.

`remembered` is the archive's rows, `missing` those that the files lack, and `deleted` those of them that
are let go. Every other missing row is put back, so that no title becomes unseen unless someone says so.
"""

from dataclasses import dataclass
from datetime import date

from recsys_dagster.packaged import query
from recsys_dagster.project import Project
from recsys_dagster.project.sources import FEEDBACK
from recsys_dagster.sources.archive import Archive
from recsys_dagster.sources.completeness import complete_through
from recsys_dagster.sources.confirmations import Finding
from recsys_dagster.sources.files import short_name
from recsys_dagster.sources.results import SourceRead
from recsys_dagster.sources.roles import Mapping, series_part
from recsys_dagster.store import (
    Connection,
    fetch_value,
    identifier,
    literal,
)

SMALL_SHARE = 0.02
FEW_ROWS = 3
RESTORE = "Restore the files, or export them again."


@dataclass(frozen=True)
class Log:
    """The SQL for a log's rows, as read into `table`."""

    mapping: Mapping
    table: str

    @property
    def columns(self) -> str:
        return ", ".join(identifier(role.name) for role in self.mapping.roles if role.name != "series")

    def sql(self, name: str) -> str:
        """An event is who did what in which second. Its other columns may be edited."""
        time = self.mapping.time
        who = ", ".join(
            role.name for role in self.mapping.roles if role.name in ("user_id", "item_id", "kind")
        )
        return query(f"sources/{name}").format(
            table=self.table,
            columns=self.columns,
            time=time,
            feedback="".join(f", {role.name}" for role in self.mapping.roles if role.name in FEEDBACK),
            event=f"hash(hash({who}) // 2, epoch_ms({time}) // 1000)",
            row_hash=f"hash(hash({self.columns}))",
        )


def keep_events(db: Connection, project: Project, result: SourceRead, archive: Archive, table: str) -> None:
    """Archive what is new in an event log, and add to `table` the rows that its files have dropped."""
    log = Log(archive.mapping, table)
    size = fetch_value(db, f"select count(*) from {table}")
    complete = complete_through(project, fetch_value(db, f"select max(known_on) from {table}"))
    everything = f"select {log.columns}, false as withdrawn from {table}"
    if not _define_remembered(db, archive, log):
        archive.add(db, result, everything, size, complete)
        return
    db.execute(f"create temp table log_days as {log.sql('log_days')}")
    db.execute(f"create temp table differences as {log.sql('log_differences')}")
    db.execute(f"create temp view missing as {log.sql('missing_events')}")
    rolls, kept = _settle(db, result, archive, log)
    if archive.in_force:
        archive.add(db, result, log.sql("log_changes"), size, complete, rolls)
        _put_back(db, project, log, table, kept)
    else:
        _put_back(db, project, log, table, kept)
        archive.add(db, result, everything, size, complete, rolls)


def keep_last_views(db: Connection, project: Project, result: SourceRead, archive: Archive) -> None:
    """A re-watch overwrites the date in the source, so `views` gets every date that was ever read."""
    log = Log(archive.mapping, "loaded")
    _define_remembered(db, archive, log)
    missing = query("sources/missing_pairs").format(before="remembered", now="loaded")
    db.execute(f"create temp table missing as {missing}")
    rolls, _ = _settle(db, result, archive, log)
    pairs = fetch_value(db, "select count(*) from (select distinct user_id, item_id from loaded)")
    complete = complete_through(project, fetch_value(db, "select max(known_on) from loaded"))
    archive.add(db, result, log.sql("new_last_views"), pairs, complete, rolls)
    _define_remembered(db, archive, log)
    _put_back(db, project, log, "views", "remembered")
    if len(archive.in_force) == 1 and fetch_value(db, "select count(*) from views") == pairs:
        result.notes.append(
            "last_time comes from a single dump, with no earlier archive. Where a re-watch has overwritten a "
            "view, that view cannot be known: it is missing from earlier histories, and the re-watch looks "
            "like a first view. Keep dated dumps, or run daily, to recover such views from now on."
        )


def rolled_edge(db: Connection, table: str) -> date:
    """Return the last date that a log may have dropped because it keeps only its last days."""
    sql = query("sources/rolled_edge").format(table=table)
    return db.execute(sql, {"strays": SMALL_SHARE}).fetchall()[0][0]


def max_shrink(mapping: Mapping) -> float | None:
    """Return the share that the project file lets a source lose, if it says."""
    return getattr(mapping.section, "max_shrink", None)


def is_small(mapping: Mapping, lost: int, known: int) -> bool:
    share = max_shrink(mapping)
    return lost <= (max(FEW_ROWS, SMALL_SHARE * known) if share is None else share * known)


def _define_remembered(db: Connection, archive: Archive, log: Log) -> bool:
    """Return whether any earlier read is known. Without an archive, the table as last read stands in."""
    like = f"select {log.columns}, false as withdrawn from {log.table}"
    archive.define_rows(db, archive.in_force, like)
    mapping, last_read = archive.mapping, archive.last_read
    is_event_log = not mapping.is_archived and mapping.asset != "events"  # the table of events holds sums
    stands_in = is_event_log and not archive.versions and last_read is not None
    if stands_in:
        db.execute(f"""
            attach {literal(archive.store.path(mapping.asset))} as last_read (read_only);
            create or replace temp view archived as
            (select *, 0 as version from ({like}) limit 0)
            union all by name
            from last_read.{mapping.asset} where not is_forgotten(user_id)""")
    db.execute(f"create or replace temp view remembered as {log.sql('remembered_rows')}")
    return stands_in or bool(archive.in_force)


def _settle(db: Connection, result: SourceRead, archive: Archive, log: Log) -> tuple[bool, str]:
    """Define `deleted`, or stop. Return whether the log rolls, and a query for the rows to put back."""
    edge = rolled_edge(db, log.table)
    rolls = fetch_value(db, query("sources/has_rolled"), edge=edge)
    if archive.selects_other_rows:  # the rows of the old settings go, but for days that were gone already
        rolls, lets_go = rolls and archive.in_force[-1].rolls, True
    else:
        lets_go = _is_confirmed(db, result, archive, log, edge)
    if rolls and not (archive.in_force and archive.in_force[-1].rolls):
        result.notes.append(
            f"{archive.mapping.heading} {archive.mapping.section.path} no longer has its oldest days. "
            "They still count, from the archive."
        )
    goes = (f"last_on > date '{edge}'" if rolls else "true") if lets_go else "false"
    db.execute(f"create temp view deleted as from missing where {goes}")
    return rolls, f"(from missing where not ({goes}))"


def _is_confirmed(db: Connection, result: SourceRead, archive: Archive, log: Log, edge: date) -> bool:
    """Whether someone has confirmed the rows lost after `edge`. Stop if not, unless they are few."""
    mapping, confirmations = archive.mapping, archive.arrival.confirmations
    [(lost, first, last, state)] = db.execute(f"""
        select count(*), min(known_on), max(known_on), sum(hash(hash({log.columns})))::text
        from missing where last_on > date '{edge}'""").fetchall()
    if not lost:
        return False
    known = fetch_value(db, f"select count(*) from remembered where known_on > date '{edge}'")
    finding = Finding(
        f"{mapping.heading} {mapping.section.path} has lost {lost:,} of {max(known, lost):,} rows that were "
        f"read before, dated {first} to {last}.{_changed_files(archive)}",
        ["lost", len(archive.versions), state],
    )
    if confirmations.cover(finding):
        return True
    if not is_small(mapping, lost, known):
        confirmations.require(finding, RESTORE)
    result.figures["rows_lost_and_kept"] = lost
    result.notes.append(confirmations.explain(finding, "They still count, from the archive."))
    return False


def _changed_files(archive: Archive) -> str:
    before = archive.last_read.file_sizes if archive.last_read else {}
    folder = archive.arrival.project.folder
    now = {str(short_name(file, folder)): file.stat().st_size for file in archive.arrival.files}
    gone = [f"{name} is missing" for name in before if name not in now]
    smaller = [f"{name} is smaller" for name in before if now.get(name, before[name]) < before[name]]
    found = [*smaller, *reversed(gone)]  # the oldest may only have rolled away
    more = f", and {len(found) - 5:,} more" if len(found) > 5 else ""
    return f" Since the last read, {', '.join(found[:5])}{more}." if found else ""


def _put_back(db: Connection, project: Project, log: Log, table: str, rows: str) -> None:
    series = ""
    if any(role.name == "series" for role in log.mapping.roles):
        items, part = project.items, series_part(project)
        if items and part is not None:
            series = (
                f", {'item_id' if len(items.key) == 1 else f'key_part_at(item_id, {part + 1})'} as series"
            )
    db.execute(f"insert into {table} by name select {log.columns}, known_on {series} from {rows}")
