"""Files that appear whole or not at all."""

import errno
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PARTIAL = ".partial"


@contextmanager
def atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary name beside `path`, and rename it into place if the block succeeds."""
    _make_folder(path.parent)
    temporary = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}{PARTIAL}")
    try:
        yield temporary
        move(temporary, path)
    finally:
        for leftover in path.parent.glob(f"{temporary.name}*"):  # DuckDB may add a .wal
            leftover.unlink()


def move(file: Path, to: Path) -> None:
    """Rename a file so that, even after a power cut, `to` is what it was before or the whole file."""
    _make_folder(to.parent)
    _sync(file)
    file.replace(to)
    _sync(to.parent)


def remove_partials(path: Path) -> None:
    """Remove what killed writers of `path` left. The caller holds the lock on it."""
    for leftover in path.parent.glob(f".{path.name}.*{PARTIAL}*"):
        leftover.unlink()


def _make_folder(folder: Path) -> None:
    if not folder.is_dir():
        _make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        _sync(folder.parent)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno != errno.EINVAL:  # some network file systems cannot sync a folder
            raise
    finally:
        os.close(descriptor)
