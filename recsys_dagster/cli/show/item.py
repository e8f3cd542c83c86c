"""An item's card, and its neighbours in each space."""

from collections.abc import Iterator

from recsys_dagster.cli.show.lookup import Lookup, Row, label
from recsys_dagster.cli.show.placement import placement
from recsys_dagster.cli.text import indented, plain, table
from recsys_dagster.lists.similar_items import SHOWN
from recsys_dagster.packaged import query

NEIGHBOURS = 10


def item_page(lookup: Lookup, name: str) -> Iterator[str]:
    items = lookup.items(name)
    if not items:
        raise lookup.unknown_item(name)
    item = items[0]
    yield f"Item {label(item)} at {lookup.tables.cutoff}"
    for one in items:
        yield f"  {plain(one['item_id'])} {broken_rule(one) or _audience(one)}"
    yield from placement(lookup, items)
    if lookup.project.has_text:
        yield from _card(lookup, item)

    if "similar_items" in lookup.tables.assets:
        similar = lookup.rows(query("cli/similar"), series=item["series"], count=SHOWN)
        yield (
            f"\nMore like this\n{table(similar, list(similar[0]))}" if similar else "\nIt has no neighbours."
        )
    for space, vectors in _spaces(lookup).items():
        near = lookup.rows(
            query("cli/neighbours").format(vectors=vectors), item=item["item_id"], count=NEIGHBOURS
        )
        yield from _neighbours(space, near, "it has no vector in this space, or is alone there")


def broken_rule(item: Row) -> str | None:
    """Say which rule bars an item from every list."""
    return {
        None: None,
        "withdrawn": "is withdrawn: the catalogue's dump in force lacks it",
        "blocked": "is blocked by [publish] blocked",
        "outside its regions": "has no row in the catalogue for this region",
        "no rights": "has no row in [rights] that holds here and now",
        "not yet available": f"is not yet available: it starts at {item['available_from']}",
        "expired": f"expired at {item['available_until']}",
    }.get(item["rule"], f"is excluded by its {plain(item['rule'])}")


def _audience(item: Row) -> str:
    limits = [
        item["offer"] and f" with the offer {plain(item['offer'])}",
        item["regions"] and f" in {plain(item['regions'])}",
        item["min_age"] and f" from age {item['min_age']}",
        item["available_until"] and f" until {item['available_until']}",
    ]
    return "is eligible" + "".join(filter(None, limits))


def _card(lookup: Lookup, item: Row) -> Iterator[str]:
    lookup.require("item_embeddings")
    cards = lookup.rows(
        "select card, cut, tokens from item_cards join embedded_items using (item_id) where item_id = $item",
        item=item["item_id"],
    )
    if not cards:
        yield "\nIt has no card until it is available."
    for card in cards:
        cut = f", of which the model reads the first {card['tokens']} tokens" if card["cut"] else ""
        yield f"\nCard{cut}\n{indented(card['card'])}"


def _spaces(lookup: Lookup) -> dict[str, str]:
    """Return, for each space, a query for its `item_id` and `vector`."""
    project = lookup.project
    spaces = {"card text": "from item_embeddings"} if project.has_text else {}
    for place, column in enumerate(project.items.vectors if project.items else (), start=1):
        spaces[column] = f"select item_id, vectors[{place}] as vector from item_rules"
    return spaces


def _neighbours(space: str, rows: list[Row], why_none: str) -> Iterator[str]:
    if rows:
        yield f"\nNeighbours by {plain(space)}\n{table(rows, list(rows[0]))}"
    else:
        yield f"\nNo neighbours by {plain(space)}: {why_none}."
