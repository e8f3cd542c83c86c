"""The checks on each source, which the UI shows."""

from recsys_dagster.project import Project
from recsys_dagster.sources.roles import Mapping
from recsys_dagster.store import Check
from recsys_dagster.store.checks import unique_keys

ROWS_READABLE = Check("rows_readable", "No row was set aside as bad.", "warn")
MATCHES_VIEWS = Check("matches_views", "Most IDs in the views are found here.", "warn")
NEWEST_DUMP_WHOLE = Check("newest_dump_whole", "No dump is left out for being unfinished.", "warn")
_VERSION_OF_ITEM = ("item_id", "known_on", "row_hash")
_KEYS = {"catalog": _VERSION_OF_ITEM, "rights": _VERSION_OF_ITEM, "users": ("user_id", "known_on")}


def source_checks(project: Project, mapping: Mapping) -> list[Check]:
    """Return the checks that can fail for this source. Generated profiles have no files to be wrong."""
    checks = [ROWS_READABLE] if mapping.section.path else []
    if not mapping.time:
        checks.append(unique_keys(mapping.asset, *_KEYS[mapping.asset]))
        checks += [MATCHES_VIEWS] if project.views and mapping.asset != "rights" else []
        checks += [NEWEST_DUMP_WHOLE] if mapping.section.path and not mapping.is_archived else []
    return checks
