"""Which of a source's files have arrived whole, judged before any is opened."""

import glob
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import takewhile
from pathlib import Path

from recsys_dagster.errors import UserError
from recsys_dagster.project import Project
from recsys_dagster.sources.confirmations import Confirmations, Finding
from recsys_dagster.sources.files import find_files, short_name
from recsys_dagster.sources.roles import Mapping
from recsys_dagster.sources.shard_names import MARKER, missing_shard, mixed_exports, numbered

DATE = re.compile(r"(?<![0-9a-f])(20\d\d)-?(\d\d)-?(\d\d)(?!\d)|(?<!\d)(20\d\d)-(\d\d)-(\d\d)(?!\d)")
FINISH = "Let the export finish, or export it again."
CLEAR = "Delete the export's files, and export it again."


@dataclass(frozen=True)
class Dump:
    """The files that their path gives one date: a whole table, or one day of an event log."""

    dated: date
    files: list[Path]
    place: Path
    """Their folder, or the first of them if the date is in their names."""

    @property
    def marked_at(self) -> float | None:
        """When its exporter wrote the file that says it has finished, as Unix time."""
        marker = self.place / MARKER
        return marker.stat().st_mtime if marker.exists() else None


@dataclass(frozen=True)
class Unfinished:
    dated: date
    until: date
    """The cutoffs from `dated` to the day before this one need it."""
    message: str


def ready_through(project: Project) -> date | None:
    """Return the latest date that has its `ready_file`."""
    pattern, today = project.ready_file, project.today()
    for back in range((today - project.first_cutoff).days + 366 if pattern else 0):
        day = today - timedelta(days=back)
        if (project.folder / str(pattern).replace("{date}", day.isoformat())).exists():
            return day
    return None


class Arrival:
    """A source's files. `files` are those to read, and `dumps` the whole ones among them."""

    def __init__(self, project: Project, mapping: Mapping, confirmations: Confirmations) -> None:
        self.project, self.mapping, self.confirmations = project, mapping, confirmations
        path = mapping.section.path
        self.files = find_files(project.folder, path, f"{mapping.heading} path") if path else []
        self.ready = ready_through(project) if mapping.time or not mapping.is_archived else None
        self.dumps: list[Dump] = []
        self.unfinished: list[Unfinished] = []
        found = self._dated()
        dated = {file for dump in found for file in dump.files}
        self._check_numbers([file for file in self.files if file not in dated])
        self._sort_dumps(found)
        for files in self.exports:
            if cause := mixed_exports(files):
                self.refuse_stale(files, cause)

    @property
    def state(self) -> object:
        """All that a read depends on besides the files' contents."""
        ready = None if self.mapping.time else self.ready
        markers = [self.has_marker, *(dump.marked_at for dump in self.dumps)]
        return [self.unfinished, markers, ready, self.confirmations.given]

    @property
    def has_marker(self) -> bool:
        return all((folder / MARKER).exists() for folder in {file.parent for file in self.files})

    @property
    def exports(self) -> list[list[Path]]:
        """The sets of files that one export of a table should have written."""
        if self.mapping.time:
            return []
        sets = [self.files] if self.mapping.is_archived else [dump.files for dump in self.dumps]
        return [files for one in sets for files in _by_folder(one)]

    def name(self, place: Path) -> str:
        return f"{self.mapping.heading} {short_name(place, self.project.folder)}"

    def name_of_dump(self, dated: date) -> str:
        place = next((dump.place for dump in self.dumps if dump.dated == dated), None)
        return self.name(place or Path(self.mapping.section.path))

    def stamp(self, files: list[Path]) -> object:
        """Identify files in a way that survives a copy."""
        return [(short_name(file, self.project.folder), file.stat().st_size) for file in files]

    def not_ready(self, dated: date, is_newest: bool) -> str | None:
        """Say that a dump waits for `ready_file`. Until there is any such file, only the newest does."""
        project = self.project
        if not project.ready_file or dated <= (project.complete_through or date.min):
            return None
        if dated > self.ready if self.ready else is_newest:
            return f"its ready_file, {project.ready_file.replace('{date}', dated.isoformat())}, is not there"
        return None

    def doubt(self, dated: date, name: str, cause: str, identity: object) -> str | None:
        """Return the message about a dump that is not whole, unless someone has confirmed that it is."""
        finding = Finding(f"{name}: the dump of {dated} is not whole, as {cause}.", [dated, identity], dated)
        return None if self.confirmations.cover(finding) else self.confirmations.explain(finding, FINISH)

    def _dated(self) -> list[Dump]:
        if self.mapping.is_archived and not self.mapping.time:
            return []
        pattern = Path(self.mapping.section.path).expanduser()
        fixed = takewhile(lambda part: not glob.has_magic(part) and "=" not in part, pattern.parts[:-1])
        root = self.project.folder.joinpath(*fixed)
        places: dict[date, dict[Path, Path]] = defaultdict(dict)
        for file in self.files:
            within = [place for place in file.parents if root in place.parents]
            for place in within if self.mapping.time else [*within, file]:
                if dated := _date_in(place.name):
                    places[dated][file] = place
                    break
        return [Dump(dated, list(its), min(its.values())) for dated, its in sorted(places.items())]

    def _sort_dumps(self, found: list[Dump]) -> None:
        doubted: list[tuple[Dump, str]] = []
        for dump in found:
            cause = self._fault(dump) or self.not_ready(dump.dated, dump is found[-1])
            if message := cause and self.doubt(
                dump.dated, self.name(dump.place), cause, self.stamp(dump.files)
            ):
                doubted.append((dump, message))
            else:
                self.dumps.append(dump)
        left_out: set[Path] = set()
        is_event_log = self.mapping.time and not self.mapping.is_archived
        for dump, message in doubted:
            later = next((one.dated for one in self.dumps if one.dated > dump.dated), None)
            self.unfinished.append(
                Unfinished(dump.dated, later if later and not is_event_log else date.max, message)
            )
            if not (later and self.mapping.time):  # among whole days, some views are better than none
                left_out.update(dump.files)
        self.files = [file for file in self.files if file not in left_out]
        if left_out and not self.files:
            raise UserError(self.unfinished[-1].message)

    def _fault(self, dump: Dump) -> str | None:
        earlier = self.dumps[-2:]
        if earlier and all(one.marked_at is not None for one in earlier) and dump.marked_at is None:
            return f"it has no {MARKER}, which the dumps before it have"
        is_table = self.mapping.is_archived or not self.mapping.time
        usual = [shards for one in earlier[-1:] for shards in numbered(one.files, is_table)]
        first = max(map(min, usual), default=None)
        first = first if first in (0, 1) else None
        gaps = {missing_shard(shards, first) for shards in numbered(dump.files, is_table)}
        return min(filter(None, gaps - set(map(missing_shard, usual))), default=None)

    def _check_numbers(self, undated: list[Path]) -> None:
        """No earlier dump can stand in for these files, so a gap stops the run."""
        is_overwritten = self.mapping.is_archived and not self.mapping.time
        for shards in numbered(undated, any_number=is_overwritten):
            if cause := missing_shard(shards):
                text = f"{self.name(Path(self.mapping.section.path))} is not whole, as {cause}."
                self.confirmations.require(Finding(text, text), FINISH)

    def refuse_stale(self, files: list[Path], cause: str) -> None:
        text = f"{self.name(files[0].parent)} holds a stale shard of an earlier export: {cause}."
        self.confirmations.require(Finding(text, ["stale", self.stamp(files)]), CLEAR)


def _date_in(name: str) -> date | None:
    for found in DATE.finditer(name):
        with suppress(ValueError):
            return date(*(int(number) for number in found.groups() if number))
    return None


def _by_folder(files: list[Path]) -> list[list[Path]]:
    folders = defaultdict(list)
    for file in files:
        folders[file.parent].append(file)
    return list(folders.values())
