"""Advice for an ID or a time that is often empty."""

import re

from recsys_dagster.sources.marks import MARKS
from recsys_dagster.sources.roles import Mapping, Role
from recsys_dagster.sources.shards import Shard, plain
from recsys_dagster.store import Connection

FULL = 0.95
SAMPLED_ROWS = 20_000
WORDS = {
    "user_id": "user|visitor|customer|client|member|account|profile|anonymous|pseudo|distinct|email|device_?id",
    "item_id": "item|product|sku|content|video|movie|title|article",
}


def name_stand_ins(db: Connection, mapping: Mapping, role: Role, shard: Shard) -> str | None:
    """Name the columns of a file that are full and whose names suit the role."""
    words = "time|date|_at$" if role.kind == "time" else WORDS.get(role.name, plain(role.key))
    used = {plain(column) for column in mapping.columns}
    names = [name for name, _ in shard.columns if re.search(words, plain(name)) and plain(name) not in used]
    if role.kind == "id":  # user_pseudo_id before user_agent
        names = [name for name in names if re.search("(id|key|sku|email)$", plain(name))] or names
    full = [name for name in names if _share_filled(db, shard, name) >= FULL]
    if not full:
        return None
    return (
        f"{' and '.join(map(repr, full[:3]))} {'is' if len(full) == 1 else 'are'} full: "
        f'to use that instead, set {mapping.heading} {role.key} = "{full[0]}".'
    )


def _share_filled(db: Connection, shard: Shard, column: str) -> float:
    cells = f"select tidy({shard.find(column)}::text) as cell from {shard.scan()} limit {SAMPLED_ROWS}"
    filled = f"select avg(coalesce(not list_contains(?, cell), false)::integer) from ({cells})"
    return db.execute(filled, [list(MARKS)]).fetchall()[0][0] or 0
