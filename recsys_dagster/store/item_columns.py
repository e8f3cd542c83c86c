"""The columns of a listed row, wherever it leaves the product."""

from recsys_dagster.project import Project
from recsys_dagster.store.connection import identifier

OWN = {"user_id", "item_id", "rank", "score", "reason", "series", "experiment", "arm"}
AUDIENCE = ("age", "offers", "region")


def listed_columns(project: Project, beside: tuple[str, ...] = ()) -> str:
    """Return SQL for them, over rows with the catalogue's `key` and `carried`. `beside` names any others."""
    items, taken = project.items, {*OWN, *beside}
    key = items.key if items and len(items.key) > 1 else ()

    def spread(column: str, names: tuple[str, ...], skipped: tuple[str, ...] = ()) -> list[str]:
        return [
            f"{column}[{place}] as {identifier(f'{column}_{name}' if name.lower() in taken else name)}"
            for place, name in enumerate(names, 1)
            if name not in skipped
        ]

    carried = spread("carried", items.carry if items else (), skipped=key)
    return ", ".join(["item_id", *spread("key", key), "rank", "score", "reason", "series", *carried])
