"""The columns of a listed row, wherever it leaves the product."""

from recsys_dagster.project import Project
from recsys_dagster.store.connection import identifier

OWN = {"user_id", "item_id", "rank", "score", "reason", "series", "experiment", "arm"}
AUDIENCE = ("age", "offers", "region")


def listed_columns(project: Project, beside: tuple[str, ...] = ()) -> str:
    """Return SQL for them, over rows with the catalogue's `key` and `carried`. `beside` names any others."""
    items = project.items
    key = items.key if items and len(items.key) > 1 else ()
    carried = carried_columns(project, beside, skipped=key)
    return ", ".join(["item_id", *_spread("key", key, beside), "rank", "score", "reason", "series", *carried])


def carried_columns(project: Project, beside: tuple[str, ...], skipped: tuple[str, ...] = ()) -> list[str]:
    return _spread("carried", project.items.carry if project.items else (), beside, skipped)


def _spread(
    column: str, names: tuple[str, ...], beside: tuple[str, ...], skipped: tuple[str, ...] = ()
) -> list[str]:
    taken = {*OWN, *beside}
    return [
        f"{column}[{place}] as {identifier(f'{column}_{name}' if name.lower() in taken else name)}"
        for place, name in enumerate(names, 1)
        if name not in skipped
    ]
