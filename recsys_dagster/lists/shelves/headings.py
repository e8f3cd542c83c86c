"""Every heading that a shelf can have, with what it names."""

import pyarrow as pa
import pyarrow.compute as pc

from recsys_dagster.dataset.titles import Titles
from recsys_dagster.project.page import HEADINGS, Shelf

SCHEMA = pa.schema(
    {
        **dict.fromkeys(("heading_code", "size", "min_size"), pa.int32()),
        **dict.fromkeys(("shelf", "kind", "condition", "heading"), pa.string()),
        **dict.fromkeys(("reason_kind", "reason_series", "reason_item_id", "reason_shared"), pa.string()),
    }
)


def headings_of(shelf: Shelf, titles: Titles, first_code: int) -> pa.Table:
    """Return one row for each subject of the shelf, in the order of their codes."""
    words = HEADINGS[shelf.kind] if shelf.heading is None else shelf.heading
    own: dict[str, list[str]] = {"heading": [words]}
    if shelf.kind == "because_you_viewed":
        series = titles.rows["series"]
        names, items = (
            pc.coalesce(titles.rows[column], series).to_pylist() for column in ("title", "item_id")
        )
        headings = [words.replace("{viewed}", name) for name in names]
        own = {"heading": headings, "reason_series": series.to_pylist(), "reason_item_id": items}
    elif shelf.kind == "genre":
        genres = titles.genres.names.to_pylist()
        own = {"heading": [words.replace("{genre}", genre) for genre in genres], "reason_shared": genres}
    elif shelf.kind == "next_episode":
        own = {"heading": [words] * 2, "reason_kind": ["next_episode", "new_season"]}
    count = len(own["heading"])
    same = {"size": shelf.size, "min_size": shelf.fewest, "shelf": shelf.name, "condition": shelf.where}
    same |= {"kind": shelf.kind, "reason_kind": shelf.kind}
    columns = {name: own.get(name, [same.get(name)] * count) for name in SCHEMA.names}
    return pa.table(columns | {"heading_code": range(first_code, first_code + count)}, SCHEMA)
