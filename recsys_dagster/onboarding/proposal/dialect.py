"""Propose how a text file is read: its encoding, its quotes, and whether it has a header."""

import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from statistics import mode

from charset_normalizer import from_bytes

from recsys_dagster.errors import UserError
from recsys_dagster.onboarding.proposal.answers import Answers
from recsys_dagster.onboarding.proposal.globs import glob_for
from recsys_dagster.onboarding.proposal.tables import MOSTLY
from recsys_dagster.sources.files import file_format
from recsys_dagster.sources.headers import csv_rows
from recsys_dagster.sources.marks import MARKS
from recsys_dagster.sources.shards import Shard, open_bytes

# Short samples fit many encodings, so only those that exports come in are tried.
ENCODINGS = {"utf_16": "utf-16", "cp932": "shift_jis", "euc_jp": "euc_jp", "cp1252": "cp1252"}
COMPARED_ROWS = 200
KINDS = {"views": "the log", "items": "the catalogue", "users": "the users"}


def encoding_of(file: Path) -> str:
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


def has_bare_quotes(shard: Shard) -> bool:
    """Whether quotes are plain text: cells open one and leave it, while each line is a whole row."""
    unclosed = misfits = 0
    with shard.local.open(encoding="utf-8") as lines:
        for line in lines:
            if line.count(shard.delimiter) != len(shard.columns) - 1:
                misfits += 1
            elif '"' in line:
                cells = (cell.strip() for cell in line.split(shard.delimiter))
                unclosed += any(one[:1] == '"' and not re.fullmatch(r'"([^"]|"")*"', one) for one in cells)
    return unclosed > misfits


def ask_about_headers(shards: list[Shard], files: list[Path], answers: Answers) -> None:
    """Stop at the largest CSV file whose first row does not name its columns."""
    for shard in sorted(shards, key=lambda one: -one.local.stat().st_size):
        names = [name for name, _ in shard.columns]
        with shard.local.open(encoding="utf-8", newline="") as lines:
            read = islice(csv_rows(lines, shard.delimiter, shard.quote), COMPARED_ROWS)
            rows = [cells for _, cells in read if cells and cells != names]
        rows = [row if any(row[len(names) :]) else row[: len(names)] for row in rows]
        width = mode(map(len, rows)) if rows else 0
        regular = [row for row in rows if len(row) == width]
        if width < 2 or len(regular) < MOSTLY * len(rows):
            continue
        if not _is_header(names, regular):
            cause, names = "has no header: its first row is data", []
        elif width != len(names) and len(regular) > 1:
            cause = f"has rows of {width} fields, but a header of {len(names)}"
        else:
            continue
        alike = [one.file for one in shards if stem(one) == stem(shard)]
        path = glob_for(alike, list({*files} - {*alike}), answers.folder, grows=len(alike) > 1)
        listed = ",".join(names[:width] + [f"NAME{place + 1}" for place in range(len(names), width)])
        raise answers.ask(
            f"{shard.file.name} {cause}. Name its {width} columns in order, with names such as user_id, "
            "item_id, timestamp and title.",
            {
                f"If it is {kind}": [f"{key}.path={path}", f"{key}.columns={listed}"]
                for key, kind in KINDS.items()
            },
        )


def stem(shard: Shard) -> str:
    """Return what the files of one table share: their path without its numbers."""
    return re.sub(r"\d+", "", str(shard.file))


def _is_header(names: list[str], rows: list[list[str]]) -> bool:
    """Whether the row that was taken for the names differs in kind from the rows below it."""
    cells = ([cell.strip() for cell in column if cell.strip()] for column in zip(*rows, strict=True))
    columns = [(name, values) for name, values in zip(names, cells, strict=False) if name not in ("", *MARKS)]
    if any(values and not _has_digit(name) and all(map(_has_digit, values)) for name, values in columns):
        return True
    return not any(_is_like(name, values) for name, values in columns)


def _has_digit(text: str) -> bool:
    return bool(re.search(r"\d", text))


def _is_like(name: str, values: Sequence[str]) -> bool:
    """Whether a name is one of its column's values, or has their shape, as u17 has that of u3."""

    def shape(text: str) -> str:
        return re.sub(r"[\da-f]*\d[\da-f]*", "9", text.lower())

    return values.count(name) > 1 or (_has_digit(name) and shape(name) in map(shape, values))
