"""Failures of the machine that its owner can fix, told like any other UserError."""

from collections.abc import Iterator
from contextlib import contextmanager

from recsys_dagster.errors import UserError

_DISK_FULL = (
    "The disk is full, or a quota is reached. Nothing stored is damaged. "
    "Make room (`recsys prune` drops old cutoffs) and run again."
)
_NOT_ALLOWED = "Allow access to it, or set RECSYS_HOME to a folder that you may write to."
# Python, DuckDB, Arrow and SQLite each raise their own type, with the system's words in it.
ADVICE = {
    "No space left on device": _DISK_FULL,
    "Disk quota exceeded": _DISK_FULL,
    "File too large": _DISK_FULL,
    "database or disk is full": _DISK_FULL,
    "disk I/O error": "Dagster's history could not be written. Is the disk full? Make room and run again.",
    "Read-only file system": _NOT_ALLOWED,
    "Permission denied": _NOT_ALLOWED,
    "Out of Memory Error": "Raise `memory_mb` under [runtime] in the project file, or lower `threads`.",
}


@contextmanager
def machine_errors_explained() -> Iterator[None]:
    """Turn a full disk, a forbidden folder or exhausted memory into a UserError."""
    try:
        yield
    except UserError:
        raise
    except Exception as error:
        cause: BaseException | None = error
        met: set[int] = set()  # causes can form a cycle
        while cause and id(cause) not in met:
            met.add(id(cause))
            first_line = str(cause).partition("\n")[0]
            for words, advice in ADVICE.items():
                if words in first_line:
                    raise UserError(f"{first_line.rstrip('.')}. {advice}") from None
            cause = cause.__cause__ or cause.__context__
        raise
