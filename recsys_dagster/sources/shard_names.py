"""What the names and times of an export's files say about whether they belong together."""

import re
from collections import defaultdict
from contextlib import suppress
from datetime import date
from pathlib import Path

MARKER = "_SUCCESS"
DATE = re.compile(r"(?<!\d)20\d\d(-?)\d\d\1\d\d(?!\d)")
DATE_IN_FOLDERS = re.compile(r"(?:year=)?(20\d\d)/(?:month=)?(\d\d?)/(?:day=)?(\d\d?)")
JOB = re.compile(r"[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}")
COUNTED = re.compile(r"(\d{1,6})[-_]of[-_](\d{1,6})")
# As Spark, Hadoop, Beam and BigQuery number their files.
EXPORTED = re.compile(
    r"(?:(?:part|shard|chunk)[-_.]?(?:[mr]-)?|(?<!\d)(?=0{8}\d{4}(?!\d)))(0\d{1,4}|0*\d{1,3})(?!\d)"
)
LAST_NUMBER = re.compile(r"(?<!\d)(0*\d{1,3})(?=\D*$)")
ONE_EXPORT_SECONDS = 1800

Shards = dict[int, Path]


def date_of(place: Path) -> date | None:
    """Return the date in a name, or in three folders such as `2024/03/31`."""
    with suppress(ValueError):
        if found := DATE.search(JOB.sub("", place.name)):
            return date.fromisoformat(found[0])
        if found := DATE_IN_FOLDERS.fullmatch("/".join(place.parts[-3:])):
            return date(*map(int, found.groups()))
    return None


def numbered(files: list[Path], any_number: bool) -> list[Shards]:
    """Group the files whose names differ only in a number.

    In a log a plain number may be a day or an hour, so there only exporters' names count.
    """
    groups: dict[object, Shards] = defaultdict(dict)
    for file in files:
        if found := _number(file.name, any_number):
            groups[file.parent, file.name[: found.start(1)], file.name[found.end(1) :]][int(found[1])] = file
    return list(groups.values())


def _number(name: str, any_number: bool = True) -> re.Match[str] | None:
    for other_digits in (JOB, DATE):
        name = other_digits.sub(lambda found: "#" * len(found[0]), name)
    return COUNTED.search(name) or EXPORTED.search(name) or (LAST_NUMBER.search(name) if any_number else None)


def missing_shard(shards: Shards, has_no_gaps: bool, first: int | None = None) -> str | None:
    """Say which shard is missing. `first` is the number that they should start from, if it is known."""
    low, high = min(shards), max(shards)
    file = shards[low]
    if counted := COUNTED.search(file.name):
        low = int(high == int(counted[2]) and low > 0)
        high = low + int(counted[2]) - 1
    elif not has_no_gaps or _is_finished_job(file):
        return None
    elif first is not None and len(shards) > 1:
        low = min(low, first)
    gap = next((number for number in range(low, high + 1) if number not in shards), None)
    if gap is None or not (found := _number(file.name)):
        return None
    return (
        f"the shard {file.name[: found.start(1)]}{gap:0{len(found[1])}}{file.name[found.end(1) :]} is missing"
    )


def _is_finished_job(file: Path) -> bool:
    """Spark writes no file for an empty partition, and marks the table's own folder."""
    return bool(JOB.search(file.name)) and any((folder / MARKER).exists() for folder in file.parents)


def mixed_exports(files: list[Path], may_grow: bool) -> str | None:
    """Say which of one folder's files was left by an earlier export. Several jobs may add to one that grows."""
    oldest = min(files, key=_written)
    if len({int(found[2]) for file in files if (found := COUNTED.search(file.name))}) > 1:
        return f"{oldest.name} and the others disagree on how many shards there are"
    jobs = [found[0] for file in files if (found := JOB.search(file.name))]
    groups = numbered(files, any_number=True)
    # Some writers give each file an ID of its own.
    if not may_grow and 1 < len(set(jobs)) < len(jobs):
        return f"the IDs in their names show that {oldest.name} was written by another job than the rest"
    return next(filter(None, map(_left_behind, groups)), None)


def was_added_later(file: Path, files: list[Path]) -> bool:
    """Whether a file is much newer than the oldest of `files`, and so not one that an export left."""
    return _written(file) - min(map(_written, files)) > ONE_EXPORT_SECONDS


def _left_behind(shards: Shards) -> str | None:
    """An export overwrites from its first shard on, so the ones that it leaves are the last and the oldest.

    One newer shard alone may have been corrected by hand, unless the marker is as new.
    """
    files = [shards[number] for number in sorted(shards)]
    times, marker = list(map(_written, files)), files[0].parent / MARKER
    for count in range(1, len(files)):
        start, end = min(times[:count]), max(times[:count])
        is_export = count > 1 or (marker.exists() and _written(marker) > start - 1)
        if is_export and start - max(times[count:]) > max(ONE_EXPORT_SECONDS, end - start):
            return f"{files[count].name} is much older than {files[0].name}"
    return None


def _written(file: Path) -> float:
    return file.stat().st_mtime
