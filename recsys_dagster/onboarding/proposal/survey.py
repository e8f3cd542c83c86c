"""Sort files into tables, and describe each column from a sample of its values."""

import re
from dataclasses import replace
from pathlib import Path

from recsys_dagster.onboarding.proposal.answers import Answers, Keys
from recsys_dagster.onboarding.proposal.dialect import ask_about_headers, encoding_of, has_bare_quotes, stem
from recsys_dagster.onboarding.proposal.names import named
from recsys_dagster.onboarding.proposal.tables import Column, Surveyed
from recsys_dagster.packaged import query
from recsys_dagster.sources.files import folder_columns
from recsys_dagster.sources.marks import MARKS
from recsys_dagster.sources.shards import Shard, open_shard, plain
from recsys_dagster.store import Connection, literal

SCANNED_ROWS, SAMPLED_ROWS, SAMPLED_FILES = 200_000, 20_000, 20
READING_KEYS = ("encoding", "quote", "columns", "null_values")
NO_VALUE = r"(?i)[(<\[]?(n/?a|n\.a\.|nan|nat|none|null|nil|unknown|undefined|missing|not set|-+|\?)[)>\]]?"
OPEN_END = r"(?i)n/a|never|open|perpetual|indefinite|0000-00-00.*"
Opened = tuple[Shard, Keys]


def survey(db: Connection, files: list[Path], scratch: Path, answers: Answers) -> list[Surveyed]:
    opened = [_open(db, file, scratch, answers) for file in files]
    headed = [shard for shard, keys in opened if shard.format == "csv" and not keys.get("columns")]
    ask_about_headers(headed, files, answers)
    groups: list[list[Opened]] = []
    for shard, keys in opened:
        if group := next((one for one in groups if _are_one_table(one[-1][0], shard)), None):
            group.append((shard, keys))
        elif shard.columns:
            groups.append([(shard, keys)])
    tables = []
    for number, members in enumerate(groups):
        shards = [shard for shard, _ in members]
        reading = {key: value for _, keys in members for key, value in keys.items()}
        rivals = list({*files} - {shard.file for shard in shards})
        table = Surveyed(db, f"table_{number}", shards, reading, rivals)
        _describe(table)
        if "null_values" not in reading and (marks := _marks_for_no_value(table)):
            reading["null_values"] = marks
            _describe(table)
        tables.append(table)
    return [table for table in tables if table.columns]


def _open(db: Connection, file: Path, scratch: Path, answers: Answers) -> Opened:
    """Return the file, opened, and the keys that it needs."""
    section = answers.section_of(file)
    keys = (
        {key: one for key, one in answers.section(section).items() if key in READING_KEYS} if section else {}
    )
    encoding = keys.get("encoding") or encoding_of(file)
    if encoding != "utf-8":  # plain ASCII fits the encoding of any other shard
        keys["encoding"] = encoding

    def opened() -> Shard:
        quote, columns = keys.get("quote", '"'), keys.get("columns") or ()
        return open_shard(db, file, scratch, encoding, (), "its section's", quote=quote, columns=columns)

    shard = opened()
    if shard.format == "csv" and shard.has_quotes and "quote" not in keys and has_bare_quotes(shard):
        keys["quote"] = ""
        shard = opened()
    return shard, keys


def _are_one_table(one: Shard, other: Shard) -> bool:
    """Files that differ only in a date or number are one table even if a column was added meanwhile."""
    ours, theirs = (
        {plain(name) for name, _ in shard.columns} | set(map(plain, folder_columns(shard.file)))
        for shard in (one, other)
    )
    if not other.columns or _is_named_impressions(one.file) != _is_named_impressions(other.file):
        return False
    return ours == theirs or (stem(one) == stem(other) and (ours < theirs or theirs < ours))


def _is_named_impressions(file: Path) -> bool:
    """Views and impressions may have the same columns."""
    return "impression" in "/".join([part for part in file.parts if "=" not in part][-2:]).lower()


def _describe(table: Surveyed) -> None:
    db, newest = table.db, table.shards[-1]
    own = [name for name, _ in newest.columns if name]
    names = own + [name for name in folder_columns(newest.file) if not newest.find(name)]

    def rows(shard: Shard) -> str:
        cells = (shard.find(name) or literal(folder_columns(shard.file).get(name) or "") for name in names)
        texts = ", ".join(f"tidy({cell}::text) as t{place}" for place, cell in enumerate(cells))
        return f"select {texts} from {shard.scan()}"

    marks = ", ".join(map(literal, [*MARKS, *(table.reading.get("null_values") or ())]))
    unmarked = f"select if(columns(*) in ({marks}), null, columns(*)) as '\\0' from"
    latest = table.shards[-SAMPLED_FILES:]
    scanned = " union all ".join(f"({rows(one)} limit {SCANNED_ROWS // len(latest)})" for one in latest)
    db.execute(f"""
        create or replace temp view {table.relation}_raw as {" union all ".join(map(rows, table.shards))};
        create or replace temp view {table.relation} as {unmarked} {table.relation}_raw;
        create or replace temp table {table.sample} as
        {unmarked} (from ({scanned}) order by hash(*columns(*)) limit {SAMPLED_ROWS});
        create or replace temp view sampled as from {table.sample}""")
    surveyed = db.execute(query("onboarding/column_survey")).fetchall()
    table.columns = [
        _with_time_format(db, Column(names[at], f"t{at}", *figures)) for at, *figures in surveyed
    ]


def _marks_for_no_value(table: Surveyed) -> list[str]:
    """A mark counts in every column, and an empty rule allows most. So not NA if it is a region, nor a title."""

    def found(columns: list[Column], marks: str) -> dict[str, int]:
        cells = f"select unnest([{', '.join(one.sql for one in columns)}]::text[]) as text from {table.relation}_raw"
        sql = f"select text, count(*) from ({cells}) where regexp_full_match(text, ?) group by text"
        return dict(table.db.execute(sql, [marks]).fetchall()) if columns else {}

    marks = {value for one in table.columns for value in one.common if re.fullmatch(NO_VALUE, value)}
    marks |= {*found(named(table.columns, "available_until", "end"), OPEN_END)}
    if not marks:
        return []
    rules = found(named(table.columns, "rights_region", "region", "place", "gone"), f"{NO_VALUE}|{OPEN_END}")
    if named(table.columns, "user"):  # a user without a region gets least
        return sorted(marks - ({*rules} & {"NA"}))
    titles = found(named(table.columns, "title")[:1], NO_VALUE)
    return sorted(marks - {*rules} - {mark for mark, count in titles.items() if count <= 2})


def _with_time_format(db: Connection, column: Column) -> Column:
    """Spreadsheets write years with two digits, which a run reads only in a format that is named."""
    if max(column.times, column.numbers) > 0.5 or column.length > 30:
        return column
    readings = []
    for (form,) in db.execute(query("onboarding/short_year_formats"), {"column": column.sql}).fetchall():
        ((share, first, last),) = db.execute(f"""
            select count(day) / {column.filled}, min(day), max(day)
            from (select try_strptime({column.sql}, {literal(form)})::date as day from sampled)""").fetchall()
        if share > 0.5:  # of formats that read as much, the wrong ones scatter the dates over months or years
            readings.append((-share, last - first, form, first))
    if not readings:
        return column
    share, _, form, first = min(readings)
    return replace(column, time_format=form, times=-share, clocks=float("%M" in form), earliest=first)
