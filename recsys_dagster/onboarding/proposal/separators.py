"""Propose what parts the genres or people of one cell."""

import re
from collections import Counter

from recsys_dagster.onboarding.proposal.tables import Column, Surveyed

SURE_MARKS = (";", "、", " / ")


def separators(table: Surveyed, genres: list[Column], people: list[Column]) -> dict[str, str]:
    marks = {one.name: _separator(table, one, one in people) for one in genres + people if one.nested < 0.5}
    return {name: mark for name, mark in marks.items() if mark}


def _separator(table: Surveyed, column: Column, of_people: bool) -> str | None:
    cells = table.value(
        f"select list(distinct {column.sql}) from {table.sample} where {column.sql} is not null"
    )
    holding = {mark: [cell for cell in cells if mark in cell] for mark in ("|", *SURE_MARKS, ",")}
    if not (_are_people if of_people else _are_genres)(holding[","], cells):
        holding[","] = []
    if column.name.endswith(":token_seq"):  # RecBole's
        return " "
    mark = max(holding, key=lambda mark: len(holding[mark]) * (0.2 if mark == "," else 1))
    return None if mark == "|" else mark


def _parts(cell: str) -> set[str]:
    return {part.strip() for part in cell.split(",")}


def _are_people(with_commas: list[str], cells: list[str]) -> bool:
    """Each part of a list is a whole name, or a code. Those of "Austen, Jane, 1775-1817" are not."""
    alone = set(cells)

    def is_list(cell: str) -> bool:
        parts = _parts(re.sub(r", ([JS]r\b\.?|\d{4}.*)", "", cell))
        are_whole = all(part in alone or re.search(r"[ \d\u3000-\ud7ff]", part) for part in parts)
        return len(parts) > 2 or (len(parts) == 2 and are_whole)

    return sum(map(is_list, with_commas)) > len(with_commas) / 2


def _are_genres(with_commas: list[str], cells: list[str]) -> bool:
    """The parts of a list turn up in other company. Those of "Health, Mind & Body" do not."""
    seen = Counter(part for cell in cells for part in _parts(cell))
    lists = [cell for cell in with_commas if "&" not in cell or any(seen[part] > 1 for part in _parts(cell))]
    lists = [
        cell
        for cell in lists
        if not re.search(r",[^,]* and ", cell) or all(seen[part] > 1 for part in _parts(cell))
    ]
    return len(lists) >= len(with_commas) / 2
