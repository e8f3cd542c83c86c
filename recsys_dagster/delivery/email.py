"""Lists for e-mail: under the newest rules, for those who opted in, and without what they were lately sent."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from glob import escape
from pathlib import Path

from recsys_dagster.delivery.checks import why_unfit
from recsys_dagster.delivery.lists import attach_lists, broken_rules, define_lists, define_rules, list_figures
from recsys_dagster.delivery.period import last_day_of, period_of
from recsys_dagster.errors import UserError
from recsys_dagster.project import Project
from recsys_dagster.sources.opting_in import opted_in
from recsys_dagster.sources.refresh import refresh_sources
from recsys_dagster.store import Connection, Store, connect, identifier, literal
from recsys_dagster.store.activity import working
from recsys_dagster.store.damage import damage_explained
from recsys_dagster.store.export import id_columns, write_rows
from recsys_dagster.store.item_columns import DETAILS, listed_columns
from recsys_dagster.store.records import append_record, record_files

SENT = "sent"


@dataclass(frozen=True)
class Mailing:
    size: int
    unsent_days: int
    opted_in: str | None
    one_row_per_user: bool
    dry_run: bool


def write_email(project: Project, store: Store, cutoff: date, file: Path, mailing: Mailing) -> list[str]:
    """Write the file, record its titles as sent, and return what to tell the person."""
    with working(store), store.lock(SENT), damage_explained(store, cutoff), connect(project) as db:
        refresh_sources(project, store)
        tables = attach_lists(db, project, store, cutoff)
        if unfit := why_unfit(project, store, cutoff, tables):
            raise UserError(f"{unfit} Build them again with `recsys run --cutoff {cutoff}`.")
        period = period_of(project, last_day_of(tables, cutoff), None, datetime.now(UTC))
        editor = define_rules(db, project, store, cutoff, period)
        day = cutoff + timedelta(days=1) if period.replay else editor.day
        _bar_sent(db, store, day - timedelta(days=mailing.unsent_days), day)
        users = "user_id is not null"
        if mailing.opted_in is not None:
            db.register("opted_in", opted_in(project, store, mailing.opted_in))
            users = "user_id in (from opted_in)"
        define_lists(db, project, store, period, editor, mailing.size, filled_for=users)
        if breaks := broken_rules(db, project, cutoff, period):
            raise UserError(f"The e-mail's lists failed their check, and nothing was written: {breaks}.")

        rows, ids = f"select user_id, {listed_columns(project)} from lists {DETAILS}", id_columns(project)
        if mailing.one_row_per_user:
            ids += tuple(f"{name}_{rank}" for name in ids for rank in range(1, mailing.size + 1))
        write_rows(
            db,
            _widened(db, rows, mailing.size)
            if mailing.one_row_per_user
            else f"{rows} order by user_id, rank",
            file,
            ids,
        )
        if not mailing.dry_run:
            sent = db.sql("select user_id, series, $day::date as sent_on from lists", params={"day": day})
            append_record(store, SENT, sent.to_arrow_table())
        figures = list_figures(db, mailing.size)
    return [
        f"Wrote {figures['rows']:,} titles for {figures['users']:,} users, from the lists of {cutoff}, to {file}.",
        "They are not recorded as sent." if mailing.dry_run else f"They are recorded as sent on {day}.",
        *[f"{figures['short lists']:,} lists are short: too few titles are left."]
        * bool(figures["short lists"]),
        *editor.notes,
    ]


def _bar_sent(db: Connection, store: Store, first: date, day: date) -> None:
    """What was recorded on `day` itself stays allowed, so that a second attempt gives the same file."""
    if first < day and (files := ", ".join(literal(escape(str(file))) for file in record_files(store, SENT))):
        db.execute(f"""
            alter view barred_titles rename to viewed_titles;
            create temp view barred_titles as
            from viewed_titles union all
            select user_id, series from read_parquet([{files}], hive_partitioning = false)
            where sent_on >= '{first}' and sent_on < '{day}'""")


def _widened(db: Connection, rows: str, size: int) -> str:
    names = [name for name in db.sql(rows).columns if name not in ("user_id", "rank", "score")]
    cells = (
        f"any_value({identifier(name)}) filter (rank = {rank}) as {identifier(f'{name}_{rank}')}"
        for rank in range(1, size + 1)
        for name in names
    )
    return f"select user_id, {', '.join(cells)} from ({rows}) group by user_id order by user_id"
