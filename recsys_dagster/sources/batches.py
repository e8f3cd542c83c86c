"""Gather a source's files into a few relations, each with the mapped columns under one set of types."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from recsys_dagster.errors import UserError, suggestion
from recsys_dagster.packaged import query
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

    def where(self, number: int, record: int) -> str:
        return f"{self.name(number)} {self.shards[number].place(record)}"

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
                    raise UserError(
                        f"{self.mapping.heading} {role.key}: {lacking[0].file} has no column {column!r}. "
                        f"{self._advice(lacking[0], column)}"
                    )

    def _advice(self, shard: Shard, column: str) -> str:
        if shard.format == "csv" and not any(map(shard.find, self.mapping.columns)):
            # Its "names" may be a row of data, and errors go into Dagster's history.
            return "No row near its top names any of the section's columns. Does it have a header?"
        return suggestion(column, [name[:60] for name, _ in shard.columns[:40]])

    def _define_parquet(self, numbers: list[int]) -> None:
        shards, its_file = [self.shards[number] for number in numbers], "[file_index::bigint + 1]"

        def from_folders(column: str) -> str:
            values = ", ".join(self._from_folder(shard, column) or "null" for shard in shards)
            return f"([{values}]::varchar[]){its_file}"

        columns = ", ".join(
            f"{shards[0].find(column) or from_folders(column)} as r{index}"
            for index, column in enumerate(self.mapping.columns)
        )
        files = ", ".join(shard.location for shard in shards)
        self.db.execute(f"""
            create temp view raw as
            select {numbers}{its_file} as file_no, file_row_number as record, true as parsed, {columns}
            from read_parquet([{files}], hive_partitioning = false)""")

    def _stage_text(self, numbers: list[int]) -> None:
        """Parse each text file once."""
        columns = ", ".join(f"r{index} varchar" for index in range(len(self.mapping.columns)))
        self.db.execute(f"create temp table staged (file_no integer, parsed boolean, {columns})")
        starts, ends = [0] * len(self.shards), [0] * len(self.shards)
        for number in numbers:
            shard = self.shards[number]
            cells = ", ".join(
                f"tidy({shard.find(column) or self._from_folder(shard, column) or 'null::text'})"
                for column in self.mapping.columns
            )
            parsed = "json is not null" if shard.format == "jsonl" else "true"
            insert = f"insert into staged select {number}, {parsed}, {cells} from {shard.scan()}"
            starts[number] = max(ends)
            ends[number] = starts[number] + self.db.execute(insert).fetchall()[0][0]
            if shard.format == "csv":
                self._count_malformed(number)
                self._drop_cut_time(shard, starts[number], ends[number] - 1)
        self.db.execute(f"""
            create temp view raw as
            select *, rowid - {starts}[file_no + 1] as record, rowid + 1 = {ends}[file_no + 1] as is_last
            from staged""")

    def _count_malformed(self, number: int) -> None:
        """Count the lines that DuckDB could not split into the header's columns."""
        found = self.db.execute(query("sources/malformed_rows")).fetchall()
        self.db.execute("drop table reject_errors; drop table reject_scans")
        shard = self.shards[number]
        for blank, rows, positions, too_long in found:
            if too_long is not None:
                raise UserError(
                    f"{self.name(number)} {shard.place_of_byte(too_long)} starts a row longer than the "
                    f"limit of {MAX_ROW_BYTES:,} bytes, or has an unclosed quote."
                )
            reason = EMPTY_ROW if blank else MALFORMED
            self.tally.read += rows
            self.tally.set_aside[reason] += rows
            for position in positions[: self.tally.room_for(reason)]:
                self.tally.examples[reason].append(f"{self.name(number)} {shard.place_of_byte(position)}")

    def _drop_cut_time(self, shard: Shard, first: int, last: int) -> None:
        """A file that is cut short within its last time may still parse, as a view that never was."""
        times = [column for role in self.mapping.roles if role.kind == "time" for column in role.columns]
        if times and shard.find(times[0]) == f"c{len(shard.columns) - 1}" and shard.ends_within_line():
            cell = f"r{self.mapping.columns.index(times[0])}"
            self.db.execute(f"""
                update staged set parsed = false, {cell} = null
                where rowid = {last} and strlen({cell}) < (
                    select min(strlen({cell})) from staged where rowid between {first} and {last - 1}
                    having count(*) >= 20 and min(strlen({cell})) = max(strlen({cell})))""")

    def _cells(self, in_text_file: bool) -> dict[str, Cell]:
        types = {name: kind for name, kind, *_ in self.db.execute("describe raw").fetchall()}
        cells = {}
        for index, column in enumerate(self.mapping.columns):
            kinds = {role.kind for role in self.mapping.roles if column in role.columns}
            cell = Cell(f"r{index}", types[f"r{index}"], in_text_file, self.mapping.section.time_format)
            if cell.type == "BLOB":  # text that its writer did not mark as such
                cell = replace(cell, sql=f"try(decode({cell.sql}))", type="VARCHAR")
            if "id" in kinds and in_text_file:
                cell = replace(cell, from_floats=self._written_as_floats(cell))
            if kinds & {*TIMES} and cell.type == "VARCHAR":
                cell = replace(cell, slashed=self._day_or_month_first(column, cell))
            cells[column] = cell
        return cells

    def _written_as_floats(self, cell: Cell) -> str:
        """7.0 is the ID 7, except in a file that also has IDs written as 7."""
        files = self.db.execute(f"""
            select file_no from raw
            where file_no in (select file_no from raw where contains({cell.sql}, '.0'))
            group by file_no having not bool_or(regexp_full_match({cell.sql}, '\\d+'))""").fetchall()
        return f"file_no in {[number for (number,) in files]}" if files else "false"

    def _day_or_month_first(self, column: str, cell: Cell) -> str:
        """Return the format of 03/04/2024 in a column, or refuse to guess."""
        named = (cell.time_format or "").replace("%-", "%")[:2]
        if named in ("%d", "%m"):
            return "%m/%d/%Y" if named == "%m" else "%d/%m/%Y"
        unformatted = f"{cell.formatted} is null" if cell.time_format else "true"
        sql = query("sources/slashed_dates").format(column=cell.sql, text=cell.text, unformatted=unformatted)
        day_first, month_first, place, example = self.db.execute(sql).fetchall()[0]
        if example and day_first == month_first:
            raise UserError(
                f"{self.where(*place)}: {column} has dates such as {example[:40]!r}, and does not tell "
                f"whether the day or the month comes first. Set {self.mapping.heading} time_format to "
                '"%d/%m/%Y" or "%m/%d/%Y".'
            )
        return "%m/%d/%Y" if month_first else "%d/%m/%Y"
