"""One file of a source, opened: its columns, and the SQL that reads its rows."""

import codecs
import glob
import gzip
import io
import re
import shutil
import uuid
import zlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import IO

import duckdb

from recsys_dagster.errors import UserError
from recsys_dagster.sources.files import file_format
from recsys_dagster.sources.headers import HEADER_WITHIN, csv_rows, find_header, given_header
from recsys_dagster.sources.headers import plain as plain
from recsys_dagster.sources.limits import MAX_ROW_BYTES
from recsys_dagster.store import Connection, identifier, literal


@dataclass
class Shard:
    file: Path
    format: str
    local: Path
    """What DuckDB reads: a Parquet file itself, or a text file's copy in UTF-8."""
    columns: list[tuple[str, str]] = field(default_factory=list)
    """Each column's name and DuckDB type. An empty file has none."""
    delimiter: str = ","
    quote: str = '"'
    null_values: Sequence[str] = ()
    header_end: int = 0
    """How many lines of a CSV file come before its rows."""
    rows_above: Sequence[int] = ()
    has_quotes: bool = False
    fewest_fields: int = 0
    """Set where the last of the given `columns` have no role: a row may then stop short of them."""
    instants: tuple[str, ...] = ()
    """Its INT96 columns. Spark and Hive write those in UTC, and DuckDB reads them as having no zone."""

    @property
    def location(self) -> str:
        return literal(glob.escape(str(self.local)))

    def find(self, column: str) -> str | None:
        """Return the SQL for a column of this file, if it has one of that name."""
        if not (places := self._places(column)):
            return None
        name, kind = self.columns[places[0]]
        if self.format == "jsonl":  # each row spells its own keys
            sql = f"coalesce({', '.join(f'json ->> {pointer}' for pointer in self._pointers(column))})"
        elif self.format == "parquet":
            sql = f"timezone('UTC', {identifier(name)})" if name in self.instants else identifier(name)
        elif len(places) > 1:
            raise UserError(f"{self.file} has {len(places)} columns named {column!r}. Rename all but one.")
        else:
            sql = f"c{places[0]}"
        if self.null_values and not kind.endswith("]"):
            return f"if(trim({sql}::text) in ({', '.join(map(literal, self.null_values))}), null, {sql})"
        return sql

    def has(self, column: str) -> str:
        """Return SQL for whether a row has a column. Only a JSON object can lack one that its file has."""
        tests = [f"json_exists(json, {pointer})" for pointer in self._pointers(column)]
        return f"({' or '.join(tests) or 'false'})" if self.format == "jsonl" else "true"

    @property
    def is_parsed(self) -> str:
        """SQL: whether a line that `scan` gives is a row."""
        if self.format == "jsonl":
            return "json is not null"
        return f"c{self.fewest_fields - 1} is not null" if self.fewest_fields else "true"

    def _places(self, column: str) -> list[int]:
        """Return where the columns of a name are. Of JSON's, all spellings count, the exact one first."""
        alike = [place for place, (name, _) in enumerate(self.columns) if plain(name) == plain(column)]
        exact = [place for place in alike if self.columns[place][0] == column]
        return list(dict.fromkeys(exact + alike)) if self.format == "jsonl" else exact or alike

    def _pointers(self, column: str) -> list[str]:
        names = (self.columns[place][0] for place in self._places(column))
        return [literal("/" + name.replace("~", "~0").replace("/", "~1")) for name in names]

    def scan(self) -> str:
        """Return the table function that reads the rows. CSV is all text: nothing is sniffed."""
        if self.format == "parquet":
            return f"read_parquet({self.location}, hive_partitioning = false)"
        if self.format == "jsonl":
            return f"""read_ndjson_objects({self.location}, ignore_errors = true, hive_partitioning = false,
                maximum_object_size = {MAX_ROW_BYTES})"""
        columns = ", ".join(f"c{place}: 'varchar'" for place in range(len(self.columns)))
        # With no text read as NULL, NULL is a field that the row lacks.
        padding = "null_padding = true, nullstr = '\x01', parallel = false," if self.fewest_fields else ""
        return f"""read_csv({self.location}, auto_detect = false, header = false, columns = {{{columns}}},
            delim = {literal(self.delimiter)}, quote = {literal(self.quote)}, escape = {literal(self.quote)},
            new_line = '\\n', {padding}
            max_line_size = {MAX_ROW_BYTES}, store_rejects = true, hive_partitioning = false)"""

    def place(self, record: int) -> str:
        """Say where the row lies that DuckDB read as number `record`, from 0."""
        line = None if self.format == "parquet" else next(islice(self._row_lines(), record, None), None)
        return f"row {record + 1:,}" if line is None else f"line {line:,}"

    def place_of_byte(self, position: int) -> str:
        with self.local.open("rb") as text:
            before, after = text.read(position - 1), text.read(1000)
        line = self.header_end + 1 + before.count(b"\n") + len(after) - len(after.lstrip(b"\n"))
        return f"line {line:,}"

    def ends_within_line(self) -> bool:
        with self.local.open("rb") as text:
            text.seek(max(self.local.stat().st_size - 1, 0))
            return text.read() != b"\n"

    def _row_lines(self) -> Iterator[int]:
        with self.local.open(encoding="utf-8", newline="") as text:
            if self.format == "jsonl":
                yield from (number for number, line in enumerate(text, 1) if line.strip())
                return
            rows, width, start = csv_rows(text, self.delimiter, self.quote), len(self.columns), 0
            for end, cells in rows:
                if len(cells) >= (1 if self.fewest_fields else width) and not any(cells[width:]):
                    yield self.header_end + start + 1
                start = end


def open_shard(
    db: Connection,
    file: Path,
    scratch: Path,
    encoding: str,
    wanted: Collection[str],
    section: str,
    *,
    quote: str = '"',
    columns: Sequence[str] = (),
    null_values: Sequence[str] = (),
) -> Shard:
    """Open a file. A CSV's header is the first row that names most of the `wanted` columns.

    The keywords are the keys of the project file. With `columns`, a CSV has no header.
    """
    shard = Shard(
        file, file_format(file) or "", scratch / uuid.uuid4().hex, quote=quote, null_values=null_values
    )
    try:
        if shard.format == "parquet":
            _open_parquet(db, shard)
        else:
            _open_text(db, shard, encoding, wanted, columns)
    except UnicodeError:
        raise UserError(
            f"{file} is not {encoding} text. Set {section} encoding to what it is, "
            'such as "shift_jis", "cp1252" or "utf-16".'
        ) from None
    except (EOFError, gzip.BadGzipFile, zlib.error, duckdb.Error) as error:
        raise damaged(file, error) from None
    return shard


def damaged(what: object, error: Exception) -> UserError:
    cause = re.sub(r"""\b(value|string) ["'].*["']""", r"\1", str(error).splitlines()[0])  # it may be an ID
    return UserError(f"Cannot read {what}: {cause[:300]}")


def open_bytes(file: Path) -> IO[bytes]:
    with file.open("rb") as start:
        zipped = start.read(2) == b"\x1f\x8b"  # x.parquet.gz is often plain Parquet, compressed inside
    return gzip.open(file) if zipped else file.open("rb")  # type: ignore[return-value]


def _open_parquet(db: Connection, shard: Shard) -> None:
    if shard.file.suffix.lower() == ".gz":
        with open_bytes(shard.file) as packed, shard.local.open("wb") as copy:
            shutil.copyfileobj(packed, copy)
    else:
        shard.local = shard.file
    if shard.local.stat().st_size:
        shard.columns = [
            (name, kind) for name, kind, *_ in db.execute(f"describe from {shard.scan()}").fetchall()
        ]
    if any(kind == "TIMESTAMP" for _, kind in shard.columns):
        int96 = db.execute(f"select name from parquet_schema({shard.location}) where type = 'INT96'")
        shard.instants = tuple(name for (name,) in int96.fetchall() if (name, "TIMESTAMP") in shard.columns)


def _open_text(
    db: Connection, shard: Shard, encoding: str, wanted: Collection[str], columns: Sequence[str]
) -> None:
    # Files called Shift_JIS come from Windows, whose code page adds characters such as ① and 髙.
    codec = {"utf-8": "utf-8-sig", "shift_jis": "cp932"}.get(codecs.lookup(encoding).name, encoding)
    with (
        io.TextIOWrapper(open_bytes(shard.file), codec) as text,
        shard.local.open("w", encoding="utf-8", newline="") as copy,
    ):
        head = list(islice(text, 10 * HEADER_WITHIN))
        if head and "\0" in head[0]:
            raise UnicodeError
        if shard.format == "csv":
            _read_header(shard, head, {plain(column) for column in wanted}, columns)
        elif re.match(r"\s*\[", "".join(line[:100] for line in head)):
            raise UserError(
                f"{shard.file} is a JSON array, not JSON Lines. Export one object on each line, "
                "or convert it with: jq -c '.[]'"
            )
        for chunk in chain(head[shard.header_end :], iter(lambda: text.read(2**20), "")):
            copy.write(chunk)
            shard.has_quotes |= bool(shard.quote) and shard.quote in chunk
    if shard.format == "jsonl":
        keys = db.execute(
            f"select distinct unnest(json_keys(json)) from {shard.scan()} order by 1"
        ).fetchall()
        shard.columns = [(name, "VARCHAR") for (name,) in keys]
        if not keys and any(line.strip() for line in head):
            raise UserError(f"{shard.file} is not JSON Lines: it needs one object on each line.")


def _read_header(shard: Shard, head: list[str], wanted: set[str], given: Sequence[str]) -> None:
    header = given_header(head, shard.quote, given) if given else find_header(head, shard.quote, wanted)
    shard.columns = [(name, "VARCHAR") for name in header.names]
    shard.delimiter, shard.header_end, shard.rows_above = header.delimiter, header.end, header.rows_above
    needed = max((place for place, name in enumerate(header.names, 1) if plain(name) in wanted), default=0)
    if given and needed < len(header.names):
        shard.fewest_fields = needed
