"""A table of the export, and what a sample says about each of its columns."""

from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any

from recsys_dagster.onboarding.proposal.answers import Keys
from recsys_dagster.onboarding.proposal.globs import glob_for
from recsys_dagster.sources.shards import Shard, plain
from recsys_dagster.store import Connection

MOSTLY = 0.8


@dataclass(frozen=True, eq=False)
class Column:
    """Each share but `full` is of the sampled values that are not empty."""

    name: str
    sql: str
    filled: int
    full: float
    distinct: int
    common: dict[str, int]
    """The most frequent values with their counts: all of them, if the column has few."""
    length: float
    times: float
    clocks: float
    """The share of times that tell the time of day."""
    numbers: float
    flags: float
    vectors: float
    nested: float
    """The share of lists and JSON objects."""
    spaced: float
    english: float
    japanese: float
    foreign: float
    """The share with several letters from outside ASCII."""
    earliest: date | None
    time_format: str | None = None
    """What reads its times, if they are in none of the usual forms."""

    @property
    def is_text(self) -> bool:
        return max(self.times, self.numbers, self.flags, self.vectors) < MOSTLY

    @property
    def has_few_values(self) -> bool:
        return self.distinct == len(self.common)

    @property
    def examples(self) -> str:
        return ", ".join(repr(value[:30]) for value in list(self.common)[:6])


@dataclass(eq=False)
class Surveyed:
    """Files with the same columns. The view `relation` has all their rows, as text, and `sample` has some."""

    db: Connection
    relation: str
    shards: list[Shard]
    reading: Keys
    """The keys that say how the files are read, such as `encoding`."""
    rivals: list[Path]
    """The files of the other tables, which its glob must not match."""
    columns: list[Column] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.shards[0].file.name

    @property
    def sample(self) -> str:
        return f"{self.relation}_sample"

    @cached_property
    def size(self) -> int:
        return int(self.value(f"select count(*) from {self.relation}"))

    def value(self, sql: str) -> Any:
        return self.db.execute(sql).fetchall()[0][0]

    def find(self, *names: str) -> list[Column]:
        """Return those of the named columns that the table has."""
        return [one for name in names for one in self.columns if plain(one.name) == plain(name)]

    def pattern(self, folder: Path, grows: bool = False) -> str:
        """Return a path or glob for the files, as a project file in `folder` needs it."""
        return glob_for([shard.file for shard in self.shards], self.rivals, folder, grows)


@dataclass
class Log:
    table: Surveyed
    user: Column
    item: list[Column]
    time: Column


@dataclass
class Keyed:
    table: Surveyed
    key: list[Column]

    @property
    def others(self) -> list[Column]:
        return [one for one in self.table.columns if one not in self.key]
