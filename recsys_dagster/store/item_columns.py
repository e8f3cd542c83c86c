"""The columns of a listed row, wherever it leaves the product."""

from recsys_dagster.project import Project
from recsys_dagster.store.connection import identifier

REASON = ("reason_kind", "reason_item_id", "reason_shared")
OWN = {"user_id", "item_id", "rank", "score", "reason", "series", "title", *REASON, "experiment", "arm"}
DETAILS = "left join (select item_id, title, key, carried from items_now) using (item_id)"
SHELF = ("shelf", "shelf_rank", "heading")
AUDIENCE = ("age", "offers", "region")


def listed_columns(project: Project, beside: tuple[str, ...] = ()) -> str:
    """Return SQL for them, over rows with the catalogue's DETAILS. `beside` names any others."""
    return ", ".join(_item_columns(project, beside, ["rank", "score", "reason"]))


def shelf_columns(project: Project, beside: tuple[str, ...] = ()) -> str:
    """The same for a row of a shelf, whose heading is its reason."""
    return ", ".join([*SHELF, *_item_columns(project, (*beside, *SHELF), ["rank"])])


def _item_columns(project: Project, beside: tuple[str, ...], placing: list[str]) -> list[str]:
    items = project.items
    key = items.key if items and len(items.key) > 1 else ()
    described = ["series", "title" if items else "null::text as title", *REASON]
    return [
        "item_id",
        *_spread("key", key, beside),
        *placing,
        *described,
        *carried_columns(project, beside, key),
    ]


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
