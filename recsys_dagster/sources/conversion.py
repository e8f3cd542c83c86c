"""The SQL that turns a column of any type into the value that its role needs."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from recsys_dagster.sources.marks import IN_NAMES, MARKS
from recsys_dagster.store import literal

Kind = Literal[
    "id", "label", "text", "list", "flag", "number", "age", "position", "figure", "vector",
    "time", "bound", "date", "released", "regions", "order", "verbatim", "names", "amount", "measure",
]  # fmt: skip
TIMES = ("time", "bound", "date", "released")
SQL_TYPES: dict[Kind, str] = {
    "id": "varchar",
    "label": "varchar",
    "text": "varchar",
    "figure": "decimal(18, 3)",
    "list": "varchar[]",
    "names": "varchar[]",
    "amount": "double",
    "measure": "double",
    "flag": "boolean",
    "number": "double",
    "age": "double",
    "position": "integer",
    "vector": "float[]",
    "time": "timestamptz",
    "bound": "timestamptz",
    "date": "date",
    "released": "date",
    "regions": "varchar[]",
    "order": "double[]",
    "verbatim": "varchar",
}


@dataclass(frozen=True)
class Cell:
    """A column as it was read, and what its values as a whole tell about each of them."""

    sql: str
    type: str
    in_text_file: bool = False
    time_format: str | None = None
    from_floats: str = "false"
    """SQL: whether the row's file wrote these IDs as 123.0."""
    slashed: str = "%d/%m/%Y"
    rounded: str = "false"
    """SQL: whether the row's file cut its Unix times to a few digits, as in 1.73569E+09."""
    separator: str = "|"
    ages: dict[str, int] = field(default_factory=dict)
    """The years of each code and band in the column."""
    marks: tuple[str, ...] = ()
    """What stands for "no value"."""

    @property
    def is_nested(self) -> bool:
        return self.is_list or self.type.startswith(("STRUCT", "MAP"))

    @property
    def is_list(self) -> bool:
        return self.type.endswith("]")

    @property
    def is_integer(self) -> bool:
        return bool(re.fullmatch(r"U?(TINYINT|SMALLINT|INTEGER|BIGINT|HUGEINT)|DECIMAL\(\d+,0\)", self.type))

    @property
    def is_fraction(self) -> bool:
        return not self.is_integer and bool(re.fullmatch(r"FLOAT|DOUBLE|DECIMAL\(.*\)", self.type))

    @property
    def text(self) -> str:
        """SQL: the value as trimmed text, or NULL if it is empty. NaN is how pandas writes empty."""
        if self.in_text_file:
            return self.sql
        if self.is_fraction:
            return f"nullif(regexp_replace({self.sql}::text, '\\.0+$', ''), 'nan')"
        return f"tidy({self.sql}::text)"

    @property
    def formatted(self) -> str:
        """SQL: the value as `time_format` reads it."""
        return f"try_strptime({self.text}, {literal(self.time_format)})"

    @property
    def is_mark(self) -> str:
        if not self.marks or self.is_nested or not self.type.startswith(("VARCHAR", "ENUM")):
            return "false"
        return f"list_contains({_texts(self.marks)}, {self.sql}::text)"

    @property
    def is_empty(self) -> str:
        return f"({self.sql if self.is_list else self.text} is null or {self.is_mark})"

    @property
    def holds_list(self) -> str:
        return "true" if self.is_nested else f"is_printed_list({self.sql}::text)"


def _texts(values: Iterable[str]) -> str:
    return f"[{', '.join(map(literal, values))}]"


def convert(cell: Cell, kind: Kind) -> str:
    """Return SQL for the cell's value, which is NULL if it is empty or unreadable."""
    value = _convert(cell, kind)
    takes_any_text = SQL_TYPES[kind].startswith("varchar")
    return f"if({cell.is_mark}, null, {value})" if takes_any_text else value


def _convert(cell: Cell, kind: Kind) -> str:
    parts = f"tidy_list({cell.sql}::varchar[])"
    match kind:
        case "id":
            return _id(cell)
        case "label":
            return f"{cell.sql}::text" if cell.is_integer else _words(cell.text)
        case "text" if cell.is_list:
            return f"joined({parts})"
        case "text":
            listed = f"bracketed_list({cell.text})"
            return f"if({listed} is null, {_words(cell.text)}, joined(tidy_list({listed})))"
        case "list" | "names":
            split = f"{'name' if kind == 'names' else 'text'}_list({cell.text}, {literal(cell.separator)})"
            return f"unmarked({parts if cell.is_list else split}, {_texts(IN_NAMES)})"
        case "regions":
            listed = parts if cell.is_list else f"text_list({cell.text})"
            return f"region_list({listed}, {_texts(MARKS)})"
        case "order":  # a number, a time, or the numbers in a label such as S02E05
            instant = f"epoch({convert(cell, 'time')})"
            return f"sort_key(coalesce({_number(cell)}, {instant}), {cell.text})"
        case "verbatim":
            return cell.text
        case "flag":
            return f"text_flag({cell.text})"
        case "vector":
            vector = f"try_cast({cell.sql} as float[])" if cell.is_list else f"text_vector({cell.text})"
            return f"usable_vector({vector})"
        case "number":
            return _number(cell)
        case "amount":
            return f"coalesce({_number(cell)}, text_flag({cell.text})::integer)"
        case "measure" if cell.type == "FLOAT":  # widened as it is, its 0.9 would fall short of 0.9
            return f"finite({cell.sql}::text::double)"
        case "measure":
            return f"coalesce({convert(cell, 'amount')}, text_percentage({cell.text}))"
        case "age":
            coded = f"{list(cell.ages.values())}[list_position({_texts(cell.ages)}, {cell.text})]"
            return f"coalesce({coded if cell.ages else 'null'}, within({_number(cell)}, 0, 130))"
        case "position":
            return f"within({_number(cell)}, 0, 1e6)::integer"
        case "figure":
            number = f"coalesce(within({_number(cell)}, 0, 1e12), text_flag({cell.text})::integer)"
            return f"if({cell.is_empty}, 0, {number})::decimal(18, 3)"
        case "time":  # noon is inside the day in every reading of it
            return _time(cell, "'12:00'")
        case "bound":
            return _time(cell, "'00:00'")
        case "date":
            return f"project_day({convert(cell, 'time')})"
        case "released":
            day = f"project_day(nullif({convert(cell, 'time')}, to_timestamp(0)))"
            return f"coalesce(year_start({cell.text}), {day})"


def _words(text: str) -> str:
    """1999.0 is how a column with gaps writes 1999."""
    return f"words(regexp_replace({text}, '^(\\d+)\\.0$', '\\1'))"


def _id(cell: Cell) -> str:
    if cell.is_nested:
        return "null::text"
    if cell.is_integer:
        return f"{cell.sql}::text"
    if cell.type.startswith("DECIMAL"):
        return cell.text
    if cell.is_fraction:
        return f"float_id({cell.sql}::double, {2**24 if cell.type == 'FLOAT' else 2**53})"
    text = (
        f"text_id({cell.sql}, {cell.from_floats})" if cell.in_text_file else f"nullif({cell.sql}::text, '')"
    )
    return f"if({cell.holds_list}, null, {text})"


def _number(cell: Cell) -> str:
    return (
        f"finite({cell.sql}::double)" if cell.is_integer or cell.is_fraction else f"text_number({cell.text})"
    )


def _time(cell: Cell, bare: str) -> str:
    if cell.type == "TIMESTAMP WITH TIME ZONE":
        return cell.sql
    if cell.type.startswith("TIMESTAMP"):
        return f"{cell.sql}::timestamp::timestamptz"
    if cell.type == "DATE":
        return f"on_day({cell.sql}, {bare})"
    numeric = cell.is_integer or cell.is_fraction
    usual = (
        f"number_time({cell.sql}, {bare})" if numeric else f"text_time({cell.text}, {bare}, '{cell.slashed}')"
    )
    if cell.rounded != "false":
        usual = f"if({cell.rounded} and is_rounded({cell.text}), null, {usual})"
    if not cell.time_format:
        return usual
    if re.search(r"%-?[HITXc]", cell.time_format):
        return f"coalesce({cell.formatted}::timestamptz, {usual})"
    return f"coalesce(on_day({cell.formatted}::date, {bare}), {usual})"
