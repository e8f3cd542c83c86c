"""The layout of RECSYS_HOME."""

import json
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock

from recsys_dagster.errors import UserError
from recsys_dagster.project import Project
from recsys_dagster.store.files import atomically

FORMAT_VERSION = 1
SOURCES = ("views", "catalog", "rights", "users", "impressions", "events")


@dataclass(frozen=True)
class Store:
    """`derived/` can be rebuilt; `records/` cannot. Making a Store writes nothing."""

    home: Path
    project_name: str | None = None
    """The project that is to use it. Another project's records would mix with its own for good."""

    def __post_init__(self) -> None:
        version = self._marks.get("format", FORMAT_VERSION)
        if version > FORMAT_VERSION:
            raise UserError(
                f"{self.home} has store format {version}, and this release reads up to {FORMAT_VERSION}. "
                "Upgrade recsys-dagster."
            )
        if self.project_name and self.belongs_to_another(self.project_name) and any(self.records.glob("*/*")):
            raise UserError(
                f"{self.home} holds the records of the project {self._marks['project']!r}, not of "
                f"{self.project_name!r}. Set RECSYS_HOME to another folder. If the project was only renamed, "
                f"change the name in {self._format_file} too."
            )

    def belongs_to_another(self, project_name: str) -> bool:
        return self._marks.get("project") not in (None, project_name)

    @property
    def _marks(self) -> dict[str, Any]:
        with suppress(ValueError):
            marks = json.loads(self._format_file.read_bytes()) if self._format_file.exists() else {}
            if isinstance(marks, dict) and isinstance(marks.get("format", FORMAT_VERSION), int):
                return marks
        raise UserError(
            f"{self._format_file} is not valid JSON of a store. Remove it, and it is written again."
        )

    @property
    def _format_file(self) -> Path:
        return self.home / "format.json"

    @property
    def derived(self) -> Path:
        return self.home / "derived"

    @property
    def records(self) -> Path:
        return self.home / "records"

    @property
    def reports(self) -> Path:
        return self.home / "reports"

    def initialise(self) -> None:
        """Mark the folder with its format version and project. Called before anything is published."""
        marks = {"format": FORMAT_VERSION, "project": self.project_name or self._marks.get("project")}
        if marks != self._marks:
            self.records.mkdir(parents=True, exist_ok=True)
            with atomically(self._format_file) as temporary:
                temporary.write_text(json.dumps(marks, ensure_ascii=False), encoding="utf-8")

    def path(self, asset: str, cutoff: date | None = None) -> Path:
        """Return where an asset's file lies. A source has one file for all cutoffs."""
        return self.derived / asset / f"{'all' if asset in SOURCES else cutoff}.duckdb"

    def assets(self, cutoff: date | None) -> list[str]:
        """Return the names of the assets that can be read at `cutoff`."""
        return sorted(
            folder.name for folder in self.derived.glob("*") if self.path(folder.name, cutoff).exists()
        )

    def cutoffs(self, asset: str) -> list[date]:
        """Return the cutoffs at which `asset` is built, oldest first."""
        return sorted(date.fromisoformat(file.stem) for file in (self.derived / asset).glob("[0-9]*.duckdb"))

    def lock(self, name: str) -> BaseFileLock:
        """Return a lock between processes. The system frees it when its holder is killed."""
        (self.home / "locks").mkdir(parents=True, exist_ok=True)
        return FileLock(self.home / "locks" / f"{name}.lock")


@dataclass(frozen=True)
class Workspace:
    """A project and its store."""

    project: Project
    store: Store
