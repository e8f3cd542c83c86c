"""Short hashes of values, and of the parts of this package's own code."""

import hashlib
import json
import re
from functools import cache
from pathlib import Path

from recsys_dagster.packaged import PACKAGE, TOP

ASSETS = "orchestration.assets."
USES = re.compile(rb"""from recsys_dagster\.(\w+)|query\(f?["'](\w+)/""")


def digest(value: object) -> str:
    """Return a short hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:20]


def code_versions(module: str | None = None) -> dict[str, str]:
    """Return a digest of each part of the code that `module` can reach, or of every part.

    A part is a package with its queries and templates, a top-level module, or one module of assets.
    """
    parts = _parts()
    if module is None:
        return {f"code in {part}": version for part, (version, _) in parts.items()}
    name = module.removeprefix(f"{PACKAGE.name}.")
    waiting, reached = {name if name.startswith(ASSETS) else name.partition(".")[0]} & parts.keys(), set()
    while waiting:
        reached.add(part := waiting.pop())
        waiting |= (parts[part][1] & parts.keys()) - reached
    return {f"code in {part}": parts[part][0] for part in reached}


@cache
def _parts() -> dict[str, tuple[str, set[str]]]:
    """Return each part's digest, and the parts that it names. The rest of orchestration changes no table."""
    files: dict[str, list[Path]] = {
        f"{ASSETS}{one.stem}": [one] for one in PACKAGE.glob("orchestration/assets/*.py")
    }
    for top in PACKAGE.iterdir():
        if top.name not in ("orchestration", "sql", "__pycache__"):
            files[top.stem] = [top, *top.rglob("*.*"), *(TOP / "sql" / top.name).rglob("*.sql")]
    parts = {}
    for part, own in files.items():
        text = b"".join(
            one.read_bytes() for one in sorted(own) if one.is_file() and ".pyc" not in one.suffixes
        )
        named = {(package or folder).decode() for package, folder in USES.findall(text)}
        parts[part] = hashlib.sha256(text).hexdigest()[:12], named
    return parts
