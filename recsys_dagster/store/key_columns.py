"""The columns of a composite item key, as lists show them."""

from recsys_dagster.project import Project
from recsys_dagster.store.connection import identifier

LIST_COLUMNS = {"user_id", "item_id", "rank", "score", "reason", "experiment", "arm"}


def key_columns(project: Project) -> str:
    """Return SQL that selects each part of `key` under its own name, each followed by a comma."""
    key = project.items.key if project.items and len(project.items.key) > 1 else ()
    return "".join(
        f"key[{place}] as {identifier(f'key_{name}' if name.lower() in LIST_COLUMNS else name)}, "
        for place, name in enumerate(key, 1)
    )
