"""Users' text on a terminal."""

import re
from collections.abc import Iterable, Mapping, Sequence

from tabulate import tabulate

# A title that holds these could move the cursor or pass for another row.
CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+")


def plain(value: object) -> str:
    """Return a value as one line of inert text."""
    if value is None:
        return ""
    if isinstance(value, list | tuple):
        return ", ".join(map(plain, value))
    return f"{value:.4g}" if isinstance(value, float) else CONTROL_CHARACTERS.sub(" ", str(value))


def aligned(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Return rows as a table. An ID such as 007 is never read as a number."""
    cells = [[plain(value) for value in row] for row in rows]
    return tabulate(cells, [plain(name) for name in header], disable_numparse=True)


def table(rows: Sequence[Mapping[str, object]], columns: Sequence[str]) -> str:
    """Return some columns of rows as a table, without those that are empty throughout."""
    filled = [name for name in columns if any(plain(row[name]) for row in rows)]
    return aligned(filled, ([row[name] for name in filled] for row in rows))


def indented(text: str) -> str:
    return "\n".join(f"  {plain(line)}" for line in text.splitlines())
