"""Where the rows of a CSV file start, what parts their fields, and what its columns are called."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Literal

DELIMITERS = ",\t;|"
HEADER_WITHIN = 30  # rows


def plain(column: str) -> str:
    """Return a column's name without the case and spacing that do not tell columns apart."""
    return "_".join(unicodedata.normalize("NFKC", column).replace("\ufeff", "").split()).casefold()


@dataclass(frozen=True)
class Header:
    names: Sequence[str] = ()
    delimiter: str = ","
    end: int = 0
    """How many lines come before the rows."""
    rows_above: Sequence[int] = ()
    """The lines before it that look like data, and not like a title."""


def csv_rows(lines: Iterable[str], delimiter: str, quote: str) -> Iterator[tuple[int, list[str]]]:
    """Yield each row with the number of its last line."""
    csv.field_size_limit(2**31 - 1)
    quoting: Literal[0, 3] = csv.QUOTE_MINIMAL if quote else csv.QUOTE_NONE
    reader = csv.reader(
        lines, delimiter=delimiter, quotechar=quote or None, quoting=quoting, skipinitialspace=True
    )
    return ((reader.line_num, cells) for cells in reader)


def find_header(head: list[str], quote: str, wanted: set[str]) -> Header:
    """Take the row that names most wanted columns; failing that, the first row of names of a table."""
    best, header = None, Header()
    for delimiter in DELIMITERS:
        rows = _first_rows(head, delimiter, quote)
        widths = Counter(len(cells) for _, cells in rows)
        for place, (end, cells) in enumerate(rows):
            # A title may have two cells, and is not a header that has lost a name or two.
            fits_rows = any(abs(len(cells) - width) < len(cells) / 2 for width, _ in widths.most_common(1))
            is_names = fits_rows and not _has_figure(cells)
            fit = (len(wanted & set(map(plain, cells))), _is_full(cells), is_names, widths[len(cells)], -end)
            if best is None or fit > best:
                above = [
                    line
                    for line, other in rows[:place]
                    if len(other) == len(cells) > 2 and _is_full(other) and _has_figure(other)
                ]
                best, header = fit, Header([name.strip() for name in cells], delimiter, end, above)
    return header


def given_header(head: list[str], quote: str, names: Sequence[str]) -> Header:
    """Use `names`. A first row that has most of them, in their order, is a header that they replace."""

    def fit(delimiter: str) -> tuple[int, int]:
        widths = [len(cells) for _, cells in _first_rows(head, delimiter, quote)]
        return widths.count(len(names)), sum(width > 1 for width in widths)

    delimiter, known = max(DELIMITERS, key=fit), list(map(plain, names))
    for end, cells in _first_rows(head, delimiter, quote)[:1]:
        places = [known.index(plain(cell)) for cell in cells if plain(cell) in known]
        if len(places) > len(cells) / 2:
            is_in_order = places == sorted(places)
            return Header(names if is_in_order else [cell.strip() for cell in cells], delimiter, end)
    return Header(names if head else (), delimiter)


def _first_rows(head: list[str], delimiter: str, quote: str) -> list[tuple[int, list[str]]]:
    return [row for row in islice(csv_rows(head, delimiter, quote), HEADER_WITHIN) if "".join(row[1]).strip()]


def _is_full(cells: list[str]) -> bool:
    return sum(bool(cell.strip()) for cell in cells) > max(1, len(cells) / 2)


def _has_figure(cells: list[str]) -> bool:
    """Whether a cell is a number or a time, as names seldom are."""
    return any(re.fullmatch(r"-?\d[\d.eE+]*|\d+[-/.]\d+[-/.]\d+.*", cell.strip()) for cell in cells)
