"""Gather a source's files into a few relations, each with the mapped columns under one set of types."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from recsys_dagster.errors import UserError, suggestion
from recsys_dagster.sources.files import folder_columns, short_name
from recsys_dagster.sources.misfits import Misfits, lines_in_quotes
from recsys_dagster.sources.roles import Mapping
from recsys_dagster.sources.shards import Shard, plain
from recsys_dagster.sources.tally import Tally
from recsys_dagster.store import Connection, literal


@dataclass
class Batches:
    """Defines `raw(file_no, record, r0, r1, ...)` once for all text files, and once per Parquet schema."""

    db: Connection
    mapping: Mapping
    shards: list[Shard]
    folder: Path
    tally: Tally

    def __iter__(self) -> Iterator[bool]:
        """Yield, for each batch, whether it comes from text files."""
        self._require_columns()
        text: list[int] = []
        parquet: dict[object, list[int]] = defaultdict(list)
        for number, shard in enumerate(self.shards):
            if shard.columns:
                (parquet[*shard.columns, shard.instants] if shard.format == "parquet" else text).append(
                    number
                )
        for numbers in parquet.values():
            self._define_parquet(numbers)
            yield False
            self.db.execute("drop view raw")
        if text:
            self._stage_text(text)
            yield True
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
        for role in self.mapping.roles_and_terms:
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
            return (
                "No row near its top names any of the section's columns. Does it have a header? If not, "
                f"name its {len(shard.columns)} fields in order with {self.mapping.heading} columns."
            )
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
            select {numbers}{its_file} as file_no, file_row_number as record, true as parsed,
                {[True] * len(self.mapping.rule_columns)}::boolean[] as has_rule, {columns}
            from read_parquet([{files}], hive_partitioning = false)""")

    def _stage_text(self, numbers: list[int]) -> None:
        """Parse each text file once."""
        columns = ", ".join(f"r{index} varchar" for index in range(len(self.mapping.columns)))
        about = "file_no integer, parsed boolean, quoted_lines integer, has_rule boolean[]"
        self.db.execute(f"create temp table staged ({about}, {columns})")
        starts, ends = [0] * len(self.shards), [0] * len(self.shards)
        for number in numbers:
            shard = self.shards[number]
            insert = f"insert into staged select {number}, {self._staged_row(shard)} from {shard.scan()}"
            starts[number] = max(ends)
            ends[number] = starts[number] + self.db.execute(insert).fetchall()[0][0]
            if shard.format == "csv":
                Misfits(self.db, self.mapping, shard, self.name(number), self.tally).count(starts[number])
                self._drop_cut_time(shard, starts[number], ends[number] - 1)
        self.db.execute(f"""
            create temp view raw as
            select *, rowid - {starts}[file_no + 1] as record, rowid + 1 = {ends}[file_no + 1] as is_last
            from staged""")

    def _staged_row(self, shard: Shard) -> str:
        found = (shard.find(column) or self._from_folder(shard, column) for column in self.mapping.columns)
        cells = (f"if({shard.is_parsed}, tidy({sql or 'null::text'}), null)" for sql in found)
        keys = [
            "true" if self._from_folder(shard, column) else shard.has(column)
            for column in self.mapping.rule_columns
        ]
        quoted_lines = lines_in_quotes(shard) if shard.format == "csv" else "null"
        return ", ".join([shard.is_parsed, quoted_lines, f"[{', '.join(keys)}]" if keys else "null", *cells])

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
