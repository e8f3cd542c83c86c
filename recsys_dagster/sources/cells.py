"""What the values of each column of a batch, taken together, tell about how to read one of them."""

from dataclasses import replace

from recsys_dagster.errors import UserError
from recsys_dagster.packaged import query
from recsys_dagster.project.sources import Items
from recsys_dagster.sources.ages import is_unrated, years
from recsys_dagster.sources.batches import Batches
from recsys_dagster.sources.conversion import TIMES, Cell
from recsys_dagster.sources.quoting import without_identity
from recsys_dagster.store import Connection


def describe_cells(batches: Batches, in_text_file: bool, items: Items | None) -> dict[str, Cell]:
    """Return each mapped column of `raw`."""
    db, mapping = batches.db, batches.mapping
    types = {name: kind for name, kind, *_ in db.execute("describe raw").fetchall()}
    separators = items.separators if items and mapping.section is items else {}
    cells = {}
    for index, column in enumerate(mapping.columns):
        kinds = {role.kind for role in mapping.roles_and_terms if column in role.columns}
        cell = Cell(f"r{index}", types[f"r{index}"], in_text_file, mapping.section.time_format)
        if cell.type == "BLOB":  # text that its writer did not mark as such
            cell = replace(cell, sql=f"try(decode({cell.sql}))", type="VARCHAR")
        if "id" in kinds and in_text_file:
            cell = replace(cell, from_floats=_written_as_floats(db, cell))
        if kinds & {*TIMES} and cell.type == "VARCHAR":
            slashed = _day_or_month_first(batches, column, cell)
            cell = replace(cell, slashed=slashed, rounded=_written_rounded(db, cell))
        if "age" in kinds:
            cell = _with_ages(db, cell, items.age_codes if items else {})
        cells[column] = replace(cell, separator=separators.get(column, cell.separator))
    return cells


def _in_files(db: Connection, files: str) -> str:
    numbers = [number for (number,) in db.execute(files).fetchall()]
    return f"file_no in {numbers}" if numbers else "false"


def _written_as_floats(db: Connection, cell: Cell) -> str:
    """7.0 is the ID 7, except in a file that also has IDs written as 7."""
    files = f"""
        select file_no from raw
        where file_no in (select file_no from raw where contains({cell.sql}, '.0'))
        group by file_no having not bool_or(regexp_full_match({cell.sql}, '\\d+'))"""
    return _in_files(db, files)


def _written_rounded(db: Connection, cell: Cell) -> str:
    """Java leaves out the zeros that end a few of its times. A spreadsheet leaves out digits of all."""
    files = f"""
        select file_no from raw where contains({cell.sql}, 'E') or contains({cell.sql}, 'e')
        group by file_no having avg(is_rounded({cell.text})::integer) > 0.5"""
    return _in_files(db, files)


def _with_ages(db: Connection, cell: Cell, codes: dict[str, int]) -> Cell:
    texts = [
        text for (text,) in db.execute(f"select distinct {cell.text} from raw order by 1").fetchall() if text
    ]
    ages = {text: age for text in texts if (age := years(text, codes)) is not None}
    return replace(cell, ages=ages, marks=tuple(filter(is_unrated, texts)))


def _day_or_month_first(batches: Batches, column: str, cell: Cell) -> str:
    """Return the format of 03/04/2024 in a column, or refuse to guess."""
    named = (cell.time_format or "").replace("%-", "%")[:2]
    if named in ("%d", "%m"):
        return "%m/%d/%Y" if named == "%m" else "%d/%m/%Y"
    unformatted = f"{cell.formatted} is null" if cell.time_format else "true"
    sql = query("sources/slashed_dates").format(column=cell.sql, text=cell.text, unformatted=unformatted)
    day_first, month_first, place, example = batches.db.execute(sql).fetchall()[0]
    if example and day_first == month_first:
        raise UserError(
            f"{batches.where(*place)}: {column} has a date, {without_identity(example[:40])}, and does not tell "
            f"whether the day or the month comes first. Set {batches.mapping.heading} time_format to "
            '"%d/%m/%Y" or "%m/%d/%Y".'
        )
    return "%m/%d/%Y" if month_first else "%d/%m/%Y"
