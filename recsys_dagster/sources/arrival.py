"""Which of a source's files have arrived whole, judged before any is opened."""

import glob
from collections import defaultdict
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import takewhile
from pathlib import Path

from recsys_dagster.errors import UserError
from recsys_dagster.project import Project
from recsys_dagster.sources.confirmations import Confirmations, Finding
from recsys_dagster.sources.files import find_files, short_name
from recsys_dagster.sources.roles import Mapping
from recsys_dagster.sources.shard_names import MARKER, date_of, missing_shard, mixed_exports, numbered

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
    since: date
    until: date
    """The cutoffs from `since` to the day before this one need it."""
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
        self.is_event_log = bool(mapping.time) and not mapping.is_archived
        self.is_overwritten = mapping.is_archived and not mapping.time
        self.ready = None if self.is_overwritten else ready_through(project)
        self.dumps: list[Dump] = []
        self.unfinished: list[Unfinished] = []
        found = self._dated()
        dated = {file for dump in found for file in dump.files}
        self.undated = [file for file in self.files if file not in dated]
        self._check_undated()
        self._sort_dumps(found)
        for files in self.exports:
            # Undated files with a snapshot column may be of many dumps.
            is_one_export = self.is_overwritten or files[0] in dated
            if is_one_export and (cause := mixed_exports(files, may_grow=self.is_overwritten)):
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
        """The files of a table, by dump and folder."""
        if self.mapping.time:
            return []
        sets = [self.undated, *(dump.files for dump in self.dumps)]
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

    def first_cutoff_needing(self, dump: Dump, is_faulty: bool = True) -> date:
        """A dump of `last_time` views is the only one to hold the days since the dump before it."""
        known = [one.dated for one in self.dumps if one.dated < dump.dated]
        if not (known and self.mapping.time and self.mapping.is_archived):
            return dump.dated
        return max(known if is_faulty or not self.ready else [*known, self.ready]) + timedelta(days=1)

    def _dated(self) -> list[Dump]:
        if self.is_overwritten:
            return []
        pattern = Path(self.mapping.section.path).expanduser()
        fixed = takewhile(lambda part: not glob.has_magic(part) and "=" not in part, pattern.parts[:-1])
        root = self.project.folder.joinpath(*fixed)
        places: dict[date, dict[Path, Path]] = defaultdict(dict)
        for file in self.files:
            within = [place for place in file.parents if root in place.parents]
            for place in within if self.is_event_log else [*within, file]:
                if dated := date_of(place):
                    places[dated][file] = place
                    break
        return [Dump(dated, list(its), min(its.values())) for dated, its in sorted(places.items())]

    def _sort_dumps(self, found: list[Dump]) -> None:
        doubted: list[tuple[Dump, str, bool]] = []
        for dump in found:
            fault = self._fault(dump)
            cause, name = fault or self.not_ready(dump.dated, dump is found[-1]), self.name(dump.place)
            if message := cause and self.doubt(dump.dated, name, cause, self.stamp(dump.files)):
                doubted.append((dump, message, bool(fault)))
            else:
                self.dumps.append(dump)
        left_out: set[Path] = set()
        for dump, message, is_faulty in doubted:
            later = next((one.dated for one in self.dumps if one.dated > dump.dated), None)
            until = later if later and not self.is_event_log else date.max
            self.unfinished.append(Unfinished(self.first_cutoff_needing(dump, is_faulty), until, message))
            # A log's rows may belong to days that are whole, and some views are better than none.
            if not self.mapping.time or (is_faulty and not later):
                left_out.update(dump.files)
        self.files = [file for file in self.files if file not in left_out]
        if left_out and not self.files:
            raise UserError(self.unfinished[-1].message)

    def _fault(self, dump: Dump) -> str | None:
        earlier = self.dumps[-2:]
        if earlier and all(one.marked_at is not None for one in earlier) and dump.marked_at is None:
            return f"it has no {MARKER}, which the dumps before it have"
        usual = [shards for one in earlier for shards in numbered(one.files, not self.is_event_log)]
        starts = set(map(min, usual))
        first = min(starts) if starts in ({0}, {1}) else None
        # A day of a log may get files from any of its writer's workers.
        is_regular = first is not None and len({tuple(sorted(shards)) for shards in usual}) == 1 < len(
            usual[0]
        )
        has_no_gaps = is_regular or not self.is_event_log
        gaps = {missing_shard(one, has_no_gaps, first) for one in numbered(dump.files, not self.is_event_log)}
        return min(filter(None, gaps - {missing_shard(one, True) for one in usual}), default=None)

    def _check_undated(self) -> None:
        """No earlier dump can stand in for these files, so a fault stops the run."""
        causes = [
            missing_shard(shards, has_no_gaps="=" not in shards[min(shards)].parent.name)
            for shards in numbered(self.undated, any_number=self.is_overwritten)
        ]
        folders = {file.parent for file in self.undated}
        unmarked = [folder for folder in folders if not (folder / MARKER).exists()]
        if len(unmarked) == 1 < len(folders) and not self.is_event_log:
            causes.append(f"only {short_name(unmarked[0], self.project.folder)} has no {MARKER}")
        for cause in filter(None, causes):
            text = f"{self.name(Path(self.mapping.section.path))} is not whole, as {cause}."
            self.confirmations.require(Finding(text, text), FINISH)

    def refuse_stale(self, files: list[Path], cause: str) -> None:
        text = f"{self.name(files[0].parent)} holds a stale shard of an earlier export: {cause}."
        self.confirmations.require(Finding(text, ["stale", self.stamp(files)]), CLEAR)


def _by_folder(files: list[Path]) -> list[list[Path]]:
    folders = defaultdict(list)
    for file in files:
        folders[file.parent].append(file)
    return list(folders.values())
