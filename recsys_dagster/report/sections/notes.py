"""What each step of the run had to say."""

from typing import Any

from recsys_dagster.report.run import Run

TITLE = "Notes from the run"
ORDER = 90


def content(run: Run) -> dict[str, Any] | None:
    notes = {
        note: table.name
        for table in run.tables
        for note in table.notes
        if note not in table.problems.values()  # failed checks already stand under the verdict
    }
    return {"notes": notes} if notes else None
