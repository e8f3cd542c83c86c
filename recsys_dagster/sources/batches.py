"""Gather a source's files into a few relations, each with the mapped columns under one set of types."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from recsys_dagster.errors import UserError, suggestion
from recsys_dagster.sources.conversion import TIMES, Cell
from recsys_dagster.sources.files import folder_columns, short_name
from recsys_dagster.sources.limits import MAX_ROW_BYTES
from recsys_dagster.sources.roles import Mapping
from recsys_dagster.sources.shards import Shard, plain
from recsys_dagster.sources.tally import EMPTY_ROW, MALFORMED, Tally
from recsys_dagster.store import Connection, literal


@dataclass
class Batches:
    """Defines `raw(file_no, record, r0, r1, ...)` once for all text files, and once per Parquet schema."""

    db: Connection
    mapping: Mapping
    shards: list[Shard]
    folder: Path
    tally: Tally

    def __iter__(self) -> Iterator[dict[str, Cell]]:
        self._require_columns()
        text: list[int] = []
        parquet: dict[object, list[int]] = defaultdict(list)
        for number, shard in enumerate(self.shards):
            if shard.columns:
                (parquet[tuple(shard.columns)] if shard.format == "parquet" else text).append(number)
        for numbers in parquet.values():
            self._define_parquet(numbers)
            yield self._cells(in_text_file=False)
            self.db.execute("drop view raw")
        if text:
            self._stage_text(text)
            yield self._cells(in_text_file=True)
            self.db.execute("drop view raw; drop table staged")

    def name(self, number: int) -> Path:
        return short_name(self.shards[number].file, self.folder)

    def _from_folder(self, shard: Shard, column: str) -> str | None:
        values = {
            plain(name): text for name, text in folder_columns(short_name(shard.file, self.folder)).items()
        }
        return literal(values[plain(column)] or "") if plain(column) in values else None

    def _require_columns(self) -> None:
        """Older dumps may lack a descriptive column, and JSON leaves out what is null. No more than that."""
        filled = [shard for shard in self.shards if shard.columns]
        for role in self.mapping.roles:
            for column in role.columns:
                lacking = [one for one in filled if not (one.find(column) or self._from_folder(one, column))]
                if len(lacking) < len(filled):
                    excused = {"required": (), "rule": ("jsonl",), "optional": ("jsonl", "csv", "parquet")}
                    lacking = [one for one in lacking if one.format not in excused[role.need]]
                if lacking:
                    names = [name[:60] for name, _ in lacking[0].columns[:40]]
                    raise UserError(
                        f"{self.mapping.heading} {role.key}: {lacking[0].file} has no column {column!r}. "
                        f"{suggestion(column, names)}"
                    )

    def _define_parquet(self, numbers: list[int]) -> None:
        shards, place = [self.shards[number] for number in numbers], "[file_index::bigint + 1]"

        def from_folders(column: str) -> str:
            return f"([{', '.join(self._from_folder(one, column) or 'null' for one in shards)}]::varchar[]){place}"

        columns = ", ".join(
            f"{shards[0].find(column) or from_folders(column)} as r{index}"
            for index, column in enumerate(self.mapping.columns)
        )
        self.db.execute(f"""
            create temp view raw as
            select {numbers}{place} as file_no, file_row_number as record, true as parsed, {columns}
            from read_parquet([{", ".join(shard.location for shard in shards)}], hive_partitioning = false)""")

    def _stage_text(self, numbers: list[int]) -> None:
        """Parse each text file once."""
        columns = ", ".join(f"r{index} varchar" for index in range(len(self.mapping.columns)))
        self.db.execute(f"create temp table staged (file_no integer, parsed boolean, {columns})")
        for number in numbers:
            shard = self.shards[number]
            cells = ", ".join(
                f"tidy({shard.find(column) or self._from_folder(shard, column) or 'null::text'})"
                for column in self.mapping.columns
            )
            parsed = "json is not null" if shard.format == "jsonl" else "true"
            self.db.execute(f"insert into staged select {number}, {parsed}, {cells} from {shard.scan()}")
            if shard.format == "csv":
                self._count_rejects(number)
        self.db.execute("""
            create temp view raw as
            select staged.*, staged.rowid - first_row as record
            from staged
            join (select file_no, min(rowid) as first_row from staged group by file_no) using (file_no)""")

    def _count_rejects(self, number: int) -> None:
        """Count the lines that DuckDB could not split into the header's columns."""
        found = self.db.execute("""
            select blank, sum(lines), min(line_byte_position, 3), bool_or(too_long)
            from (
                select
                    line_byte_position,
                    bool_and(regexp_full_match(csv_line, '[\\s,;]*')) as blank,
                    -- An unclosed quote swallows the lines after it.
                    max(if(error_type = 'UNQUOTED VALUE', len(string_split(trim(csv_line, chr(10)), chr(10))), 1)) as lines,
                    bool_or(error_type = 'LINE SIZE OVER MAXIMUM') as too_long
                from reject_errors
                group by line_byte_position
            )
            group by blank""").fetchall()
        self.db.execute("drop table reject_errors; drop table reject_scans")
        for blank, rows, positions, too_long in found:
            reason = EMPTY_ROW if blank else MALFORMED
            places = [f"{self.name(number)} {self.shards[number].place_of_byte(at)}" for at in positions]
            if too_long:
                raise UserError(
                    f"{self.name(number)} has a row longer than the limit of {MAX_ROW_BYTES:,} bytes, "
                    f"or an unclosed quote. See {places[0]}."
                )
            self.tally.read += rows
            self.tally.set_aside[reason] += rows
            room = self.tally.room_for(reason)
            self.tally.examples[reason] += places[:room]

    def _cells(self, in_text_file: bool) -> dict[str, Cell]:
        types = {name: kind for name, kind, *_ in self.db.execute("describe raw").fetchall()}
        cells = {
            column: Cell(
                f"r{index}", types[f"r{index}"], in_text_file, time_format=self.mapping.section.time_format
            )
            for index, column in enumerate(self.mapping.columns)
        }
        for column, kind in dict.fromkeys(
            (name, role.kind) for role in self.mapping.roles for name in role.columns
        ):
            if kind == "id" and in_text_file:
                cells[column] = replace(cells[column], from_floats=self._written_as_floats(cells[column]))
            elif kind in TIMES and cells[column].type == "VARCHAR":
                cells[column] = replace(
                    cells[column], slashed=self._day_or_month_first(column, cells[column])
                )
        return cells

    def _written_as_floats(self, cell: Cell) -> str:
        """7.0 is the ID 7, except in a file that also has IDs written as 7."""
        files = self.db.execute(f"""
            select file_no from raw
            where file_no in (select file_no from raw where suffix({cell.sql}, '.0'))
            group by file_no having not bool_or(regexp_full_match({cell.sql}, '\\d+'))""").fetchall()
        return f"file_no in {[number for (number,) in files]}" if files else "false"

    def _day_or_month_first(self, column: str, cell: Cell) -> str:
        """Return the format of 03/04/2024 in a column, or refuse to guess."""
        unformatted = (
            f"try_strptime({cell.text}, {literal(cell.time_format)}) is null" if cell.time_format else "true"
        )
        day_first, month_first, example = self.db.execute(f"""
            select bool_or(part.a::integer > 12), bool_or(part.b::integer > 12), min({{'f': file_no, 'r': record, 'text': text}})
            from (
                select file_no, record, {cell.text} as text, regexp_extract(text, '(\\d+)\\D(\\d+)', ['a', 'b']) as part
                from raw
                where regexp_matches({cell.sql}, '^\\s*(\\pL+,? )?\\d\\d?[/-]\\d\\d?[/-]\\d{{4}}') and {unformatted}
            )""").fetchall()[0]
        if example and day_first == month_first:
            clock = " %H:%M:%S"[: 3 + 3 * example["text"].count(":")] if ":" in example["text"] else ""
            raise UserError(
                f"{self.name(example['f'])} {self.shards[example['f']].place(example['r'])}: column {column!r} has "
                f"dates such as {example['text'][:40]!r}, and does not tell whether the day or the month is first. "
                f'Set {self.mapping.heading} time_format to "%d/%m/%Y{clock}" or "%m/%d/%Y{clock}".'
            )
        return "%m/%d/%Y" if month_first else "%d/%m/%Y"
