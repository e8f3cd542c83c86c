"""Propose a glob that fits a table's files, and those that later days will add."""

import os
import re
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

from recsys_dagster.sources.files import short_name

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = (
    rf"(?i)(?:(?<![a-z]){_MONTH}[-_ ]?)?(?<!\d)(?:19|20)\d\d(?:[-_. ]?\d\d){{0,2}}(?!\d)(?:[-_ ]{_MONTH})?"
)
_NUMBERING = "0123456789-_ "


def glob_for(files: list[Path], rivals: list[Path], folder: Path, grows: bool) -> str:
    """Return it relative to `folder`. If the table `grows`, any date in a file's name stands for all."""
    names = [short_name(file, folder) for file in files]
    if len({len(name.parts) for name in names}) > 1:
        folders = Path(os.path.commonpath(names), "**")
    else:
        folders = Path(*map(_wildcard, zip(*(name.parent.parts for name in names), strict=True)))
    file = _wildcard([name.name for name in names])
    if "*" in str(folders):  # a later dump may have more shards
        file = re.sub(r"\d+(?=\.)", "*", file)
    choices = [re.sub(r"\*([-_ ]*\*)+", "*", re.sub(_DATE, "*", file))] if grows else []
    choices.append(file)
    if "*" in file:
        start, rest = file.split("*", 1)
        letters = sorted({name.name[len(start)] for name in names})
        choices.append(f"{start}[{''.join(letters)}]*{rest}")
    clear = (one for one in choices if not any(rival.match(str(folders / one)) for rival in rivals))
    return (folders / next(clear, file)).as_posix()


def _wildcard(names: Sequence[str]) -> str:
    if len(set(names)) == 1:
        return re.sub(r"=\d{4}-\d\d-\d\d$", "=*", names[0])
    words = [re.findall(r"[^\W\d_]+|\d+|.", name) for name in names]  # Jan and Jun share no word
    start = _common_start(words)
    end = _common_start([one[len(start) :][::-1] for one in words])[::-1]
    return f"{''.join(start).rstrip(_NUMBERING)}*{''.join(end).lstrip(_NUMBERING)}"


def _common_start(words: list[list[str]]) -> list[str]:
    return [one[0] for one in takewhile(lambda one: len(set(one)) == 1, zip(*words, strict=False))]
