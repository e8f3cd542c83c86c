"""What an LLM said. It stands apart from viewing metrics, since a judge is not a viewer."""

from typing import Any

from recsys_dagster.report.results import facts_of
from recsys_dagster.store import Build

TITLE = "The LLM judge"
ORDER = 60


def content(build: Build) -> dict[str, Any] | None:
    parts = [part for asset in build.inputs for part in facts_of(build, asset).get("sections", ())]
    return {"parts": parts} if parts else None
