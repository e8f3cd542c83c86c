"""Failures of the machine that its owner can fix, told like any other UserError."""

import sysconfig
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from recsys_dagster.errors import UserError

_DISK_FULL = (
    "The disk is full, or a quota is reached. Nothing stored is damaged. "
    "Make room (`recsys prune` drops old cutoffs) and run again."
)
_NOT_ALLOWED = "Allow access to it, or set RECSYS_HOME to a folder that you may write to."
_NO_HISTORY = "Dagster's history of runs is damaged. Remove the folder RECSYS_HOME/dagster/history."
# Python, DuckDB, Arrow and SQLite each raise their own type, with the system's words in it.
ADVICE = {
    "No space left on device": _DISK_FULL,
    "Disk quota exceeded": _DISK_FULL,
    "File too large": _DISK_FULL,
    "database or disk is full": _DISK_FULL,
    "disk I/O error": "Dagster's history could not be written. Is the disk full? Make room and run again.",
    "file is not a database": _NO_HISTORY,
    "database disk image is malformed": _NO_HISTORY,
    "Read-only file system": _NOT_ALLOWED,
    "Permission denied": _NOT_ALLOWED,
    "Out of Memory Error": "Raise `memory_mb` under [runtime] in the project file, or lower `threads`.",
}
# DuckDB's and SQLite's errors of the machine, by name, which keeps both out of `recsys --help`.
DATABASE_ERRORS = {
    "IOException",
    "OutOfMemoryException",
    "TransactionException",
    "FatalException",
    "OperationalError",
    "DatabaseError",
}


@contextmanager
def machine_errors_explained() -> Iterator[None]:
    """Turn a full disk, a forbidden folder or exhausted memory into a UserError. A bug keeps its traceback."""
    try:
        yield
    except UserError:
        raise
    except Exception as error:
        for cause in filter(_is_the_machines, _causes(error)):
            first_line = str(cause).partition("\n")[0]
            for words, advice in ADVICE.items():
                if words in first_line and (advice is _DISK_FULL or not _arose_in_a_plugin(cause)):
                    raise UserError(f"{first_line.rstrip('.')}. {advice}") from None
        raise


def _causes(error: BaseException | None) -> list[BaseException]:
    met: list[BaseException] = []
    while error is not None and not any(error is one for one in met):  # causes can form a cycle
        met.append(error)
        error = error.__cause__ or error.__context__
    return met


def _is_the_machines(error: BaseException) -> bool:
    """Any other error may hold the same words by chance, as a message or as a value from the data."""
    return error.errno is not None if isinstance(error, OSError) else type(error).__name__ in DATABASE_ERRORS


def _arose_in_a_plugin(error: BaseException) -> bool:
    """Whether it passed through code that is neither this package nor a library."""
    folders = (sysconfig.get_path("stdlib"), sysconfig.get_path("purelib"), str(Path(__file__).parent))
    files = (Path(frame.f_code.co_filename) for frame, _ in traceback.walk_tb(error.__traceback__))
    return any(
        file.is_absolute()
        and "site-packages" not in file.parts
        and not any(map(file.is_relative_to, folders))
        for file in files
    )
