"""Where a title is shown, and which pins and quotas act on it."""

from collections.abc import Iterator

from recsys_dagster.cli.show.lookup import Lookup, Row
from recsys_dagster.cli.text import plain, table
from recsys_dagster.lists.conditions import define_conditions, meets
from recsys_dagster.packaged import query
from recsys_dagster.project.page import Dated
from recsys_dagster.store.serving_log import publications


def placement(lookup: Lookup, items: list[Row]) -> Iterator[str]:
    """`items` are those of one title."""
    names, series = lookup.tables.names, items[0]["series"]
    if "recommendations" in names:
        parts = {"recommendations": "null", "shelves": "shelf"}
        rows = [
            f"select user_id, {shelf} as shelf, series, rank, null as placed_by from {name}"
            for name, shelf in parts.items()
            if name in names
        ]
        yield from _places(lookup, "As ranked", rows, series)
    if published := [
        one for one in publications(lookup.tables.store) if one["cutoff"] == lookup.tables.cutoff
    ]:
        parts = {"serving_log": "null", "shelf_log": "shelf"}
        rows = [
            f"select user_id, {shelf} as shelf, series, rank, placed_by from {name} where publication = $set"
            for name, shelf in parts.items()
            if name in names
        ]
        yield from _places(lookup, "As last published", rows, series, set=published[-1]["publication"])
    if "similar_items" in names:
        [found] = lookup.rows(
            "select count(*) as titles from similar_items where similar_series = $series", series=series
        )
        yield f"\nIt is among the neighbours of {found['titles']:,} titles."
    yield from _edits(lookup, {series, *(item["item_id"] for item in items)})


def _places(lookup: Lookup, heading: str, rows: list[str], series: str, **parameters: str) -> Iterator[str]:
    found = lookup.rows(
        query("cli/places").format(rows=" union all ".join(rows)), series=series, **parameters
    )
    yield (
        f"\n{heading}\n{table(found, list(found[0]))}"
        if found
        else f"\n{heading}, it is on no list or shelf."
    )


def _edits(lookup: Lookup, ids: set[str]) -> Iterator[str]:
    for pin in (pin for pin in lookup.project.pins if pin.item in ids):
        yield f"It is pinned{f' at rank {pin.rank}' * bool(pin.rank)} {_scope(pin)}."
    define_conditions(lookup.tables.db, lookup.tables.cutoff)
    for quota in lookup.project.quotas:
        if lookup.rows(f"from (select unnest($ids) as item_id) where {meets(quota.where)}", ids=list(ids)):
            bounds = {"at least": quota.at_least, "at most": quota.at_most}
            wanted = " and ".join(f"{words} {count}" for words, count in bounds.items() if count is not None)
            yield f"It counts towards a quota of {wanted} where {plain(quota.where)} {_scope(quota)}."


def _scope(edit: Dated) -> str:
    dates = "".join(f", {word} {day}" for word, day in (("from", edit.start), ("until", edit.until)) if day)
    return (f"on the shelf {plain(edit.shelf)}" if edit.shelf else "on the main list") + dates
