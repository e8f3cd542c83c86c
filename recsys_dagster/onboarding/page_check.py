"""What `recsys check` says of the items and conditions that the page names."""

from collections.abc import Iterator
from datetime import date

from recsys_dagster.errors import UserError
from recsys_dagster.lists.conditions import define_conditions, meets
from recsys_dagster.project import Project
from recsys_dagster.sources.roles import item_filters
from recsys_dagster.store import Connection, fetch_value


def check_page(db: Connection, project: Project, cutoff: date) -> Iterator[str]:
    """`db` has every row of the catalogue, and the rules of `cutoff`."""
    known = (
        "select item_id, series from catalog"
        if project.items
        else "select item_id, item_id as series from views_file.views"
    )
    for pin in project.pins:
        if not fetch_value(db, f"select count(*) from ({known}) where $id in (item_id, series)", id=pin.item):
            raise UserError(
                f"[[pins]] item {pin.item!r} is the ID of no item or series.{_hint(db, pin.item)}"
            )
        eligible = "select count(*) from item_rules where $id in (item_id, series) and rule is null"
        if not fetch_value(db, eligible, id=pin.item):
            yield f"The pinned item {pin.item!r} is not eligible now. A pin waits until it is."
    define_conditions(db, cutoff)
    for key, text in item_filters(project) if project.items else ():
        titles = fetch_value(
            db, f"select count(distinct series) from item_rules where rule is null and {meets(text)}"
        )
        yield f"{key} {text!r}: {titles:,} eligible titles." + " Mind the spelling and the case." * (
            not titles
        )


def _hint(db: Connection, name: str) -> str:
    alike = (
        "select min(series) from item_rules where lower(title) = lower($name) or ltrim(series, '0') = $name"
    )
    return f" Did you mean {found!r}?" if (found := fetch_value(db, alike, name=name)) else ""
