"""The lines of a CSV file that its quotes or its header keep from being rows."""

import re
from dataclasses import dataclass
from pathlib import Path

from recsys_dagster.errors import UserError
from recsys_dagster.packaged import query
from recsys_dagster.sources.limits import MAX_ROW_BYTES
from recsys_dagster.sources.roles import Mapping
from recsys_dagster.sources.shards import Shard
from recsys_dagster.sources.tally import ABOVE_HEADER, EMPTY_ROW, MALFORMED, STRAY_QUOTE, Tally
from recsys_dagster.store import Connection, literal


def lines_in_quotes(shard: Shard) -> str:
    """Return SQL for a row: 0 if a value has line breaks, its number of lines if they look like rows."""
    if not shard.has_quotes:
        return "null"
    delimiter, last = literal(re.escape(shard.delimiter)), len(shard.columns) - 1
    values = (
        f"if(contains(c{place}, chr(10)), row_like_lines(c{place}, {delimiter}, {place}, {last}), null)"
        for place in range(last + 1)
    )
    return f"greatest({', '.join(values)})"


@dataclass(frozen=True)
class Misfits:
    """Counts them for the file that was last staged. It stops where a setting would save the rows."""

    db: Connection
    mapping: Mapping
    shard: Shard
    name: Path
    tally: Tally

    def count(self, first: int) -> None:
        """`first` is the row of `staged` at which the file starts."""
        shard, heading = self.shard, self.mapping.heading
        self.tally.advice[STRAY_QUOTE] = f'If quotes are plain text there, set {heading} quote = "".'
        self._refuse_quoted_rows(first)
        self._add(ABOVE_HEADER, len(shard.rows_above), [f"line {line}" for line in shard.rows_above])
        layout = {
            "delimiter": shard.delimiter,
            "width": len(shard.columns),
            "size": shard.local.stat().st_size,
        }
        found = self.db.execute(query("sources/malformed_rows"), layout).fetchall()
        self.db.execute("drop table reject_errors; drop table reject_scans")
        for fault, rows, positions, swallows, fits_unquoted, fields, ends_file in found:
            places = [shard.place_of_byte(position) for position in positions]
            if fault == "too long":
                raise UserError(
                    f"{self.name} {places[0]} starts a row longer than the limit of {MAX_ROW_BYTES:,} bytes, "
                    f"or has an unclosed quote. {self.tally.advice[STRAY_QUOTE]}"
                )
            # A log can spare a row. A table that loses one withdraws a title or a person.
            if fault == "quote" and (swallows or (fits_unquoted and not self.mapping.time)):
                self._refuse_quote(shard.place_of_byte(swallows or fits_unquoted))
            if fault == "width":
                self._explain_width(rows, fields, places[0], ends_file)
            self._add({"blank": EMPTY_ROW, "quote": STRAY_QUOTE, "width": MALFORMED}[fault], rows, places)

    def _add(self, reason: str, rows: int, places: list[str]) -> None:
        if rows:
            self.tally.read += rows
            self.tally.set_aside[reason] += rows
            room = self.tally.room_for(reason)
            self.tally.examples[reason] += [f"{self.name} {place}" for place in places[:room]]

    def _refuse_quoted_rows(self, first: int) -> None:
        """Two stray quotes make one well-formed value of all the rows between them."""
        if self.shard.has_quotes:
            ((row, is_telling),) = self.db.execute(query("sources/quoted_rows"), {"first": first}).fetchall()
            if is_telling:
                self._refuse_quote(self.shard.place(row - first))

    def _refuse_quote(self, place: str) -> None:
        if "quote" not in self.mapping.section.model_fields_set:
            raise UserError(
                f"{self.name} {place} has a stray quote, and rows would be lost to it. "
                f"{self.tally.advice[STRAY_QUOTE]} If they do enclose values, mend that line, or set "
                "quote = '\"' to read it as it stands."
            )

    def _explain_width(self, rows: int, fields: int, place: str, ends_file: bool) -> None:
        heading, width = self.mapping.heading, len(self.shard.columns)
        names = f"{heading} columns" if self.mapping.section.columns else "its header"
        cause = (
            f"Rows of {self.name} have {fields} fields where {names} has {width}. Mend the export, or name "
            f"every field in order with {heading} columns."
        )
        if ends_file:
            raise UserError(f"{cause} {rows:,} rows are malformed, from {place} to the end of the file.")
        self.tally.remedies.setdefault(MALFORMED, cause)
