"""The checks on each source, which the UI shows."""

from recsys_dagster.sources.tally import HARMLESS
from recsys_dagster.store import Build, Check
from recsys_dagster.store.checks import unique_keys


def _bad_rows(build: Build) -> str | None:
    figures = build.about.figures
    bad = figures.get("rows_set_aside", 0) - sum(
        figures.get(f"set aside: {reason}", 0) for reason in HARMLESS
    )
    return f"{bad:,} of {figures['rows_read']:,} rows were set aside; the notes say where." if bad else None


ROWS_READABLE = Check("rows_readable", "No row was set aside as bad.", _bad_rows, "warn")
MATCHES_VIEWS = Check(
    "matches_views",
    "Most IDs in the views are found here.",
    lambda build: build.about.facts.get("mismatch"),
    "warn",
)
_OWN = {
    "catalog": [unique_keys("catalog", "item_id", "known_on", "row_hash"), MATCHES_VIEWS],
    "users": [unique_keys("users", "user_id", "known_on"), MATCHES_VIEWS],
}


def source_checks(asset: str) -> list[Check]:
    return [ROWS_READABLE, *_OWN.get(asset, ())]
