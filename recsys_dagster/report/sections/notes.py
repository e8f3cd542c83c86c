"""What each step of the run had to say."""

from typing import Any

from recsys_dagster.store import Build

TITLE = "Notes from the run"
ORDER = 90


def content(build: Build) -> dict[str, Any] | None:
    notes = {
        note: asset
        for asset, table in build.inputs.items()
        for note in table.about.notes
        if note not in table.about.problems.values()  # failed checks already stand under the verdict
    }
    return {"notes": notes} if notes else None
