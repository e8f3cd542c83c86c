"""What looks like a fault in a source, and someone has said is real."""

from dataclasses import dataclass
from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq

from recsys_dagster.digests import digest
from recsys_dagster.errors import UserError
from recsys_dagster.store import Store
from recsys_dagster.store.records import append_record, record_files

CONFIRMED = "confirmed"


@dataclass(frozen=True)
class Finding:
    text: str
    """A sentence that names the files and what is odd about them."""
    identity: object
    """What tells it from any other finding, so that confirming it confirms nothing that comes later."""
    dump: date | None = None
    """The date of an unfinished dump. Waiting for one is ordinary, so it is confirmed only by name."""


class Confirmations:
    """A source's confirmed findings. While `collecting`, each that is asked about is confirmed."""

    def __init__(self, store: Store, source: str, collecting: bool = False, dump: date | None = None) -> None:
        self.store, self.source, self.collecting, self.dump = store, source, collecting, dump
        files = record_files(store, f"{CONFIRMED}_{source}")
        self.given = [key for file in files for key in pq.ParquetFile(file).read()["key"].to_pylist()]
        self.collected: dict[str, str] = {}

    def cover(self, finding: Finding) -> bool:
        key = digest(finding.identity)
        if self.collecting and key not in self.given and finding.dump in (None, self.dump):
            self.collected[key] = finding.text
        return key in self.given or key in self.collected

    def require(self, finding: Finding, remedy: str) -> None:
        """Stop unless the finding is confirmed."""
        if not self.cover(finding):
            raise UserError(self.explain(finding, remedy))

    def explain(self, finding: Finding, remedy: str) -> str:
        command = f"recsys confirm {self.source} {finding.dump or ''}".strip()
        return f"{finding.text} {remedy} If the files are right as they are, run `{command}`."

    def commit(self) -> None:
        if self.collected:
            rows = {"key": list(self.collected), "finding": list(self.collected.values())}
            append_record(self.store, f"{CONFIRMED}_{self.source}", pa.table(rows))
