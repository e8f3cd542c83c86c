"""Files that stand at the top of a checkout and inside the package in a wheel."""

from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parent
TOP = PACKAGE if (PACKAGE / "sql").is_dir() else PACKAGE.parent


@cache
def query(name: str) -> str:
    """Return the text of `sql/<name>.sql`."""
    return (TOP / "sql" / f"{name}.sql").read_text(encoding="utf-8")
