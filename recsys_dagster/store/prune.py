"""Find and drop the derived files of old cutoffs. Nothing here touches `records/`."""

from collections.abc import Collection
from contextlib import suppress
from datetime import date
from pathlib import Path

from recsys_dagster.store.home import Store

HISTORY = ("metrics", "page_metrics", "eval_report", "experiment_report")
"""Small tables that keep the figures of a pruned cutoff readable."""


def files_before(store: Store, oldest: date, spared: Collection[date]) -> list[Path]:
    """Return the assets' files of the cutoffs before `oldest`."""
    assets = [folder.name for folder in store.derived.iterdir() if folder.name not in HISTORY]
    return [
        store.path(asset, cutoff)
        # The lists go first: without them a cutoff counts as pruned, even if this is cut short.
        for asset in sorted(assets, key=lambda asset: asset != "recommendations")
        for cutoff in store.cutoffs(asset)
        if cutoff < oldest and cutoff not in spared
    ]


def remove_files(store: Store, files: list[Path]) -> None:
    """Remove derived files and their locks. The caller is alone in the store."""
    for file in files:
        file.unlink(missing_ok=True)
        (store.home / "locks" / f"{file.parent.name}-{file.stem}.lock").unlink(missing_ok=True)


def bytes_in(path: Path) -> int:
    """Return the size of a file, or of all that a folder holds."""
    total = 0
    for file in (path, *path.rglob("*")):
        with suppress(FileNotFoundError):  # a run may rename it meanwhile
            total += file.stat().st_size if file.is_file() else 0
    return total
