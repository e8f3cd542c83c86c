"""Files that stand at the top of a checkout and inside the package in a wheel."""

import hashlib
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parent
TOP = PACKAGE if (PACKAGE / "sql").is_dir() else PACKAGE.parent


@cache
def query(name: str) -> str:
    """Return the text of `sql/<name>.sql`."""
    return (TOP / "sql" / f"{name}.sql").read_text(encoding="utf-8")


@cache
def code_version() -> str:
    """Return a hash of the code, SQL and templates, so that no change can leave a stale table."""
    files = {*PACKAGE.rglob("*.*"), *(TOP / "sql").rglob("*.sql")}
    contents = sorted(path.read_bytes() for path in files if path.is_file() and ".pyc" not in path.suffixes)
    return hashlib.sha256(b"".join(contents)).hexdigest()[:12]
