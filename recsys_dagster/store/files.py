"""Files that appear whole or not at all."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PARTIAL = ".partial"


@contextmanager
def atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary name beside `path`, and rename it into place if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}{PARTIAL}")
    try:
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        temporary.replace(path)
    finally:
        for leftover in path.parent.glob(f"{temporary.name}*"):  # DuckDB may add a .wal
            leftover.unlink()


def remove_partials(path: Path) -> None:
    """Remove what killed writers of `path` left. The caller holds the lock on it."""
    for leftover in path.parent.glob(f".{path.name}.*{PARTIAL}*"):
        leftover.unlink()
