"""What one run of `recsys forget` removed, and what it could not."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

import pyarrow as pa

from recsys_dagster.errors import UserError
from recsys_dagster.machine_errors import machine_errors_explained
from recsys_dagster.store.home import Store
from recsys_dagster.store.records import append_record
from recsys_dagster.upkeep.mentions import Mentions

KIND = "receipts"
Outcome = Literal["removed", "left", "note"]


@dataclass(frozen=True)
class Entry:
    outcome: Outcome
    place: str
    detail: str


@dataclass
class Receipt:
    """No entry holds an ID, since it is printed and kept."""

    people: Mentions
    dry_run: bool = False
    """Whether each step only enters what it would do."""
    at: datetime = field(default_factory=lambda: datetime.now(UTC))
    entries: list[Entry] = field(default_factory=list)
    found: set[str] = field(default_factory=set, repr=False)
    """The IDs that were met anywhere."""
    file: Path | None = None
    """Where it is kept."""

    def add(self, outcome: Outcome, place: Path | str, detail: str) -> None:
        self.entries.append(Entry(outcome, self.people.cut(str(place)), self.people.cut(detail)))

    def of(self, outcome: Outcome) -> list[Entry]:
        return [entry for entry in self.entries if entry.outcome == outcome]

    def delete(self, file: Path, what: str) -> None:
        """Remove a file that can be rebuilt."""
        if not self.dry_run:
            file.unlink(missing_ok=True)
        self.add("removed", file, what)

    @contextmanager
    def attempt(
        self, place: Path | str, remedy: str = "If it is damaged, restore it from a backup."
    ) -> Iterator[None]:
        """Enter a failure of the block as something left, so that it stops no other step."""
        try:
            with machine_errors_explained():
                yield
        except UserError as error:
            self.add("left", place, str(error))
        except Exception as error:
            if any(entry.place == str(place) for entry in self.of("left")):
                return  # two steps read it
            # The messages of parsers quote what they read, which may be an ID.
            cause = getattr(error, "strerror", None) or getattr(error, "sqlite_errorname", None)
            self.add("left", place, f"It could not be cleaned ({cause or type(error).__name__}). {remedy}")

    def keep(self, store: Store) -> None:
        rows = [{"at": self.at, **asdict(entry)} for entry in self.entries]
        self.file = append_record(store, KIND, pa.Table.from_pylist(rows))
