"""The layout of RECSYS_HOME."""

import json
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from filelock import BaseFileLock, FileLock

from recsys_dagster.errors import UserError
from recsys_dagster.store.files import atomically

FORMAT_VERSION = 1
SOURCES = ("views", "catalog", "users", "impressions", "events")


@dataclass(frozen=True)
class Store:
    """`derived/` can be rebuilt; `records/` cannot. Making a Store writes nothing."""

    home: Path

    def __post_init__(self) -> None:
        if self._format_file.exists():
            version = json.loads(self._format_file.read_text())["format"]
            if version > FORMAT_VERSION:
                raise UserError(
                    f"{self.home} has store format {version}, and this release reads up to {FORMAT_VERSION}. "
                    "Upgrade recsys-dagster."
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
        """Mark the folder with its format version. Called before anything is published."""
        if not self._format_file.exists():
            self.records.mkdir(parents=True, exist_ok=True)
            with atomically(self._format_file) as temporary:
                temporary.write_text(json.dumps({"format": FORMAT_VERSION}))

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
