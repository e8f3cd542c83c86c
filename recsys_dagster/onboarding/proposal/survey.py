"""Sort files into tables, and describe each column from a sample of its values."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path

from charset_normalizer import from_bytes

from recsys_dagster.errors import UserError
from recsys_dagster.onboarding.proposal.globs import glob_for
from recsys_dagster.packaged import query
from recsys_dagster.sources.files import file_format, folder_columns
from recsys_dagster.sources.shards import Shard, open_bytes, open_shard, plain
from recsys_dagster.store import Connection, literal

SAMPLED_ROWS = 20_000
SAMPLED_FILES = 20
# Short samples fit many encodings, so only those that exports come in are tried.
ENCODINGS = {"utf_16": "utf-16", "cp932": "shift_jis", "euc_jp": "euc_jp", "cp1252": "cp1252"}


@dataclass(frozen=True)
class Column:
    """Each share is of the sampled values that are not empty."""

    name: str
    sql: str
    filled: int
    distinct: int
    length: float
    times: float
    numbers: float
    flags: float
    vectors: float
    spaced: float
    english: float
    japanese: float
    foreign: float
    """The share with several letters from outside ASCII."""
    earliest: date | None
    time_format: str | None = None
    """What reads its times, if they are in none of the usual forms."""


@dataclass
class Surveyed:
    """Files with the same columns. The view `relation` has all their rows, as text."""

    relation: str
    shards: list[Shard]
    encoding: str
    columns: list[Column] = field(default_factory=list)
    rivals: list[Path] = field(default_factory=list)
    """The files of the other tables, which its glob must not match."""

    def pattern(self, folder: Path, grows: bool = False) -> str:
        """Return a path or glob for the files, as a project file in `folder` needs it."""
        return glob_for([shard.file for shard in self.shards], self.rivals, folder, grows)


def survey(db: Connection, files: list[Path], scratch: Path) -> list[Surveyed]:
    groups: dict[object, list[tuple[Shard, str]]] = defaultdict(list)
    for file in files:
        encoding = _encoding(file)
        shard = open_shard(db, file, scratch, encoding, (), "its section's")
        if shard.columns:
            names = {plain(name) for name, _ in shard.columns} | set(map(plain, folder_columns(file)))
            groups[frozenset(names), _is_named_impressions(file)].append((shard, encoding))
    tables = []
    for number, members in enumerate(groups.values()):
        encodings = {encoding for _, encoding in members} - {"utf-8"}  # plain ASCII fits them all
        table = Surveyed(f"table_{number}", [shard for shard, _ in members], min(encodings, default="utf-8"))
        table.rivals = list({*files} - {shard.file for shard in table.shards})
        _describe(db, table)
        tables.append(table)
    return [table for table in tables if table.columns]


def _is_named_impressions(file: Path) -> bool:
    """Views and impressions may have the same columns."""
    return "impression" in "/".join([part for part in file.parts if "=" not in part][-2:]).lower()


def _encoding(file: Path) -> str:
    if file_format(file) == "parquet":
        return "utf-8"
    with open_bytes(file) as stream:
        start = stream.read(1_000_000)
        start += stream.readline() + stream.read(1) * start.startswith(b"\xff\xfe")
    try:
        start.decode("utf-8")
    except UnicodeDecodeError:
        if not (best := from_bytes(start, cp_isolation=list(ENCODINGS)).best()):
            raise UserError(f"Cannot tell the encoding of {file}. Save it as UTF-8.") from None
        return ENCODINGS[best.encoding]
    return "utf-8"


def _describe(db: Connection, table: Surveyed) -> None:
    newest = table.shards[-1]
    own = [name for name, _ in newest.columns if name]
    names = own + [name for name in folder_columns(newest.file) if not newest.find(name)]

    def rows(shard: Shard) -> str:
        cells = (shard.find(name) or literal(folder_columns(shard.file).get(name) or "") for name in names)
        texts = ", ".join(f"tidy({cell}::text) as t{place}" for place, cell in enumerate(cells))
        return f"select {texts} from {shard.scan()}"

    db.execute(f"create temp view {table.relation} as {' union all '.join(map(rows, table.shards))}")
    sampled = table.shards[-SAMPLED_FILES:]
    sample = " union all ".join(f"({rows(one)} limit {SAMPLED_ROWS // len(sampled)})" for one in sampled)
    db.execute(f"create or replace temp table sampled as {sample}")
    for place, *figures in db.execute(query("onboarding/column_survey")).fetchall():
        table.columns.append(_with_time_format(db, Column(names[place], f"t{place}", *figures)))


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
    return replace(column, time_format=form, times=-share, earliest=first)
