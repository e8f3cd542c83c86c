"""One file of a source, opened: its columns, and the SQL that reads its rows."""

import codecs
import csv
import glob
import gzip
import io
import shutil
import unicodedata
import uuid
import zlib
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import IO, Literal

import duckdb

from recsys_dagster.errors import UserError
from recsys_dagster.sources.files import file_format
from recsys_dagster.sources.limits import MAX_ROW_BYTES
from recsys_dagster.store import Connection, identifier, literal

DELIMITERS = ",\t;|"
HEADER_WITHIN = 30  # rows


def plain(column: str) -> str:
    """Return a column's name without the case and spacing that do not tell columns apart."""
    return "_".join(unicodedata.normalize("NFKC", column).replace("\ufeff", "").split()).casefold()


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

    @property
    def location(self) -> str:
        return literal(glob.escape(str(self.local)))

    def find(self, column: str) -> str | None:
        """Return the SQL for a column of this file, if it has one of that name."""
        places = [place for place, (name, _) in enumerate(self.columns) if name == column] or [
            place for place, (name, _) in enumerate(self.columns) if plain(name) == plain(column)
        ]
        if not places:
            return None
        name = self.columns[places[0]][0]
        if self.format == "csv" and len(places) > 1:
            raise UserError(f"{self.file} has {len(places)} columns named {column!r}. Rename all but one.")
        pointer = "/" + name.replace("~", "~0").replace("/", "~1")
        sql = {"parquet": identifier(name), "csv": f"c{places[0]}", "jsonl": f"(json ->> {literal(pointer)})"}
        is_text = self.format != "parquet" or self.columns[places[0]][1] == "VARCHAR"
        if is_text and self.null_values:
            marks = ", ".join(map(literal, self.null_values))
            return f"if(trim({sql[self.format]}) in ({marks}), null, {sql[self.format]})"
        return sql[self.format]

    def scan(self) -> str:
        """Return the table function that reads the rows. CSV is all text: nothing is sniffed."""
        if self.format == "parquet":
            return f"read_parquet({self.location}, hive_partitioning = false)"
        if self.format == "jsonl":
            return f"""read_ndjson_objects({self.location}, ignore_errors = true, hive_partitioning = false,
                maximum_object_size = {MAX_ROW_BYTES})"""
        columns = ", ".join(f"c{place}: 'varchar'" for place in range(len(self.columns)))
        return f"""read_csv({self.location}, auto_detect = false, header = false, columns = {{{columns}}},
            delim = {literal(self.delimiter)}, quote = {literal(self.quote)}, escape = {literal(self.quote)},
            new_line = '\\n',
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
            rows, width, start = _csv_rows(text, self.delimiter, self.quote), len(self.columns), 0
            for end, cells in rows:
                if len(cells) >= width and not any(cells[width:]):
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
    return UserError(f"Cannot read {what}: {str(error).splitlines()[0][:300]}")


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
        if shard.format == "csv" and columns:
            _name_columns(shard, head, columns)
        elif shard.format == "csv":
            _find_header(shard, head, {plain(column) for column in wanted})
        copy.writelines(head[shard.header_end :])
        shutil.copyfileobj(text, copy)
    if shard.format == "jsonl":
        keys = db.execute(
            f"select distinct unnest(json_keys(json)) from {shard.scan()} order by 1"
        ).fetchall()
        shard.columns = [(name, "VARCHAR") for (name,) in keys]
        if not keys and any(line.strip() for line in head):
            raise UserError(f"{shard.file} is not JSON Lines: it needs one object on each line.")


def _name_columns(shard: Shard, head: list[str], names: Sequence[str]) -> None:
    def fitting_rows(delimiter: str) -> int:
        return sum(len(cells) == len(names) for _, cells in _csv_rows(head, delimiter, shard.quote))

    shard.delimiter = max(DELIMITERS, key=fitting_rows)
    shard.columns = [(name, "VARCHAR") for name in names]


def _find_header(shard: Shard, head: list[str], wanted: set[str]) -> None:
    """Take the row that names most wanted columns; failing that, the first of the widest regular table."""
    best = None
    for delimiter in DELIMITERS:
        rows = [
            row
            for row in islice(_csv_rows(head, delimiter, shard.quote), HEADER_WITHIN)
            if "".join(row[1]).strip()
        ]
        widths = Counter(len(cells) for _, cells in rows)
        for end, cells in rows:
            filled = sum(bool(cell.strip()) for cell in cells)
            is_table = filled > max(1, len(cells) / 2)
            fit = (len(wanted & set(map(plain, cells))), is_table, widths[len(cells)], -end)
            if best is None or fit > best:
                best, shard.header_end, shard.delimiter = fit, end, delimiter
                shard.columns = [(name.strip(), "VARCHAR") for name in cells]


def _csv_rows(lines: IO[str] | list[str], delimiter: str, quote: str) -> Iterator[tuple[int, list[str]]]:
    """Yield each row with the number of its last line."""
    csv.field_size_limit(2**31 - 1)
    quoting: Literal[0, 3] = csv.QUOTE_MINIMAL if quote else csv.QUOTE_NONE
    reader = csv.reader(
        lines, delimiter=delimiter, quotechar=quote or None, quoting=quoting, skipinitialspace=True
    )
    return ((reader.line_num, cells) for cells in reader)
