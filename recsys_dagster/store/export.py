"""Write a query's rows as Parquet, CSV or JSON Lines."""

from pathlib import Path

import duckdb

from recsys_dagster.errors import UserError
from recsys_dagster.project import Project
from recsys_dagster.store.connection import Connection, identifier, literal
from recsys_dagster.store.files import atomically

FORMATS = {
    ".parquet": "format parquet",
    ".csv": "format csv, header",
    ".tsv": "format csv, header, delimiter '\t'",
    ".jsonl": "format json",
    ".ndjson": "format json",
}
# Other programs join on these, so they come out as they went in.
ID_COLUMNS = ("user_id", "item_id", "series")
# What a spreadsheet takes for a formula, in its full-width forms too.
FORMULA = r"^[\t\r\n]|^\s*[-=+@＝＋－＠]"


def id_columns(project: Project) -> tuple[str, ...]:
    """Return the columns that hold IDs, the parts of a composite key among them."""
    parts = project.items.key if project.items else project.views.item if project.views else ()
    return (*ID_COLUMNS, *parts)


def write_rows(db: Connection, sql: str, file: Path, ids: tuple[str, ...] = ID_COLUMNS) -> int:
    """Write the rows of `sql`, in its order, in the format of the file's suffix. Return their number.

    In CSV and TSV, text that a spreadsheet would run gets a leading apostrophe, except in `ids`.
    """
    gzipped = file.suffix.lower() == ".gz"
    suffix = Path(file.stem if gzipped else file.name).suffix.lower()
    if suffix not in FORMATS or (gzipped and suffix == ".parquet"):
        raise UserError(f"{file}: the name must end in {', '.join(FORMATS)}, or a text format and .gz.")
    rows = f"(\n{sql}\n)"
    cells = (
        _cell(name, kind, FORMATS[suffix], ids)
        for name, kind, *_ in db.execute(f"describe {rows}").fetchall()
    )
    rows = f"(select {', '.join(cells)} from {rows})"
    options = FORMATS[suffix] + (", compression gzip" if gzipped else "")
    try:
        with atomically(file) as temporary:
            return db.execute(f"copy {rows} to {literal(temporary)} ({options})").fetchall()[0][0]
    except (OSError, duckdb.IOException) as error:
        raise UserError(f"Cannot write {file}: {error}") from None


def _cell(name: str, kind: str, file_format: str, ids: tuple[str, ...]) -> str:
    column = identifier(name)
    if "json" in file_format and kind in ("FLOAT", "DOUBLE"):  # JSON has no NaN
        return f"if(isfinite({column}), {column}, null) as {column}"
    if "csv" in file_format and name not in ids and (kind == "VARCHAR" or kind.startswith("ENUM")):
        text = f"{column}::text"
        return f"if(regexp_matches({text}, {literal(FORMULA)}), '''' || {text}, {text}) as {column}"
    return column
