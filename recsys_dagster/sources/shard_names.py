"""What the names and times of an export's files say about whether they belong together."""

import re
from collections import defaultdict
from pathlib import Path

MARKER = "_SUCCESS"
JOB = re.compile(r"[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}")
COUNTED = re.compile(r"(\d+)[-_]of[-_](\d+)")
# As Spark, Hadoop, Beam and BigQuery number their files.
EXPORTED = re.compile(r"(?:(?:part|shard|chunk)[-_.]?(?:[mr]-)?|(?<!\d)(?=0{8}\d{4}(?!\d)))(\d{1,12})(?!\d)")
LAST_NUMBER = re.compile(r"(?<!\d)(0*\d{1,3})(?=\D*$)")
ONE_EXPORT_SECONDS = 1800

Shards = dict[int, Path]


def numbered(files: list[Path], any_number: bool) -> list[Shards]:
    """Group the files whose names differ only in a number.

    In a log a plain number may be a day or an hour, so there only exporters' names count.
    """
    groups: dict[object, Shards] = defaultdict(dict)
    for file in files:
        name = JOB.sub("#", file.name)
        if found := _number(name, any_number):
            groups[file.parent, name[: found.start(1)], name[found.end(1) :]][int(found[1])] = file
    return list(groups.values())


def _number(name: str, any_number: bool) -> re.Match[str] | None:
    return COUNTED.search(name) or EXPORTED.search(name) or (LAST_NUMBER.search(name) if any_number else None)


def missing_shard(shards: Shards, first: int | None = None) -> str | None:
    """Say which shard is missing. `first` is the number that they should start from, if it is known."""
    low, high = min(shards), max(shards)
    name = JOB.sub("*", shards[low].name)
    if counted := COUNTED.search(name):
        low = int(high == int(counted[2]) and low > 0)
        high = low + int(counted[2]) - 1
    elif JOB.search(shards[low].name) and (shards[low].parent / MARKER).exists():
        return None  # Spark writes no file for an empty partition
    elif first is not None:
        low = min(low, first)
    gap = next((number for number in range(low, high + 1) if number not in shards), None)
    if gap is None or not (found := _number(name, any_number=True)):
        return None
    return f"the shard {name[: found.start(1)]}{gap:0{len(found[1])}}{name[found.end(1) :]} is missing"


def mixed_exports(files: list[Path]) -> str | None:
    """Say which of one folder's files was left by an earlier export."""
    oldest = min(files, key=_written)
    if len({int(found[2]) for file in files if (found := COUNTED.search(file.name))}) > 1:
        return f"{oldest.name} and the others disagree on how many shards there are"
    jobs = [found[0] for file in files if (found := JOB.search(file.name))]
    groups = numbered(files, any_number=True)
    # Some writers give each file an ID of its own.
    has_twins = 0 < sum(map(len, groups)) < len(jobs) and all(EXPORTED.search(file.name) for file in files)
    if len(set(jobs)) > 1 and (len(set(jobs)) < len(jobs) or has_twins):
        return f"the IDs in their names show that {oldest.name} was written by another job than the rest"
    return next(filter(None, map(_left_behind, groups)), None)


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
