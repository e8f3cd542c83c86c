"""Look for three faults in the cards. It reads text and stored vectors, and loads no model."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from recsys_dagster.content.template import content_columns
from recsys_dagster.packaged import query
from recsys_dagster.project import Project
from recsys_dagster.report.card_neighbours import card_space, define_carded_titles, nearest_others
from recsys_dagster.store import Connection

EXAMPLES = 5
SAMPLED_TITLES = 500
NEIGHBOURS = 5
# Phrases that sell a title. In other languages, copy is found only where it repeats.
SALES_TALK = (
    r"\b(watch|stream|streaming|play|buy|rent|order|subscribe|download|available|out)( it)? (now|today)\b"
    r"|exclusively (on|here)|exclusive (offer|premiere|release|to)|limited time|free trial|\d% off"
    r"|(don.t|do not) miss|(must-|a must )(see|watch|play|read)|smash hit|everyone is talking about"
    r"|独占配信|先行配信|配信中|大ヒット|話題沸騰|見放題|お見逃しなく|今すぐ(見|観|チェック)|期間限定|必見"
)
# Words of three letters or more. Chinese and Japanese have no spaces, so runs of one script stand in.
WORDS = r"\p{Han}{2}|[\p{Katakana}ー]{2,}|[^\PL\p{Han}\p{Hiragana}\p{Katakana}]{3,}"


@dataclass(frozen=True)
class Finding:
    """A fault found in `count` of `out_of` `unit`."""

    name: str
    advice: str
    count: int
    out_of: int
    unit: str
    examples: list[dict[str, Any]]
    """The worst cases, as rows of a table."""


def audit_cards(db: Connection, project: Project) -> list[Finding]:
    """Audit one card per title. `catalog`, `item_cards` and `item_embeddings` are attached to `db`."""
    assert project.items is not None
    card = list(project.items.card)
    define_carded_titles(db)
    _define_macros(db, [card.index(name) + 1 for name in content_columns(project)])
    titles = db.execute("select count(*) from carded_titles").fetchall()[0][0]
    pairs = _define_close_pairs(db)

    def finding(
        name: str, advice: str, out_of: int, unit: str, sql_file: str, **parameters: object
    ) -> Finding:
        rows = db.sql(query(f"report/{sql_file}"), params=parameters).to_arrow_table()
        return Finding(name, advice, len(rows), out_of, unit, rows.slice(0, EXAMPLES).to_pylist())

    return [
        finding(
            "Neighbours that only share a name",
            "They share a person, but no genre and hardly a word. If there are many, take people out of "
            "[items] card: [items] people still links their titles.",
            pairs,
            "sampled pairs of neighbours",
            "name_only_neighbours",
            sample=SAMPLED_TITLES,
        ),
        finding(
            "Advertising copy outweighs content",
            "Sales talk and stock sentences are longer than any field's content, and draw unrelated titles "
            "together. Take the column that holds them out of [items] card.",
            titles,
            "titles",
            "advertising_cards",
            sales_talk=SALES_TALK,
        ),
        finding(
            "Mostly empty cards",
            "Over half of the card's fields are empty, so its vector says little. Fill them at the source, "
            "or let an LLM add to them with [llm] enrich.",
            titles,
            "titles",
            "empty_cards",
            card=card,
        ),
    ]


def _define_macros(db: Connection, content_places: list[int]) -> None:
    db.execute(f"""
        create or replace temp macro content(fields) as list_select(fields, {content_places}::bigint[]);
        create or replace temp macro words(title, fields) as
            list_distinct(regexp_extract_all(lower(array_to_string([title] || content(fields), ' ')), '{WORDS}'))""")


def _define_close_pairs(db: Connection) -> int:
    """Define `close_pairs`, sampled titles with their neighbours. Return the number of distinct pairs."""
    space = card_space(db)
    others, cosines = nearest_others(space, np.arange(min(SAMPLED_TITLES, len(space))), NEIGHBOURS)
    found = others >= 0
    pairs = np.column_stack([np.nonzero(found)[0], others[found]])
    ids = {"item_id": space["item_id"].take(pairs[:, 0]), "neighbour_id": space["item_id"].take(pairs[:, 1])}
    db.register("close_pairs", pa.table(ids | {"cosine": cosines[found]}))
    return len(np.unique(np.sort(pairs, axis=1), axis=0))
