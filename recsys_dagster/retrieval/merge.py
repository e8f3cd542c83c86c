"""Merge the routes' proposals, keeping each route's score and rank."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from recsys_dagster.dataset.pairs import Pairs
from recsys_dagster.dataset.remembering import Remembering
from recsys_dagster.dataset.users import Batch
from recsys_dagster.retrieval.routes import Routes

NOT_FOUND = 0


@dataclass
class Candidates(Remembering):
    """A batch's candidates, each user's in title order."""

    pairs: Pairs
    items: np.ndarray
    """The code of the item under which each title is offered to its user."""
    scores: dict[str, np.ndarray]
    ranks: dict[str, np.ndarray]
    """From 1, or NOT_FOUND."""

    def take(self, chosen: np.ndarray) -> Candidates:
        return Candidates(
            self.pairs.take(chosen),
            self.items[chosen],
            {name: scores[chosen] for name, scores in self.scores.items()},
            {name: ranks[chosen] for name, ranks in self.ranks.items()},
        )

    def to_rows(self, user_codes: np.ndarray) -> pa.Table:
        columns = {
            "user_code": user_codes[self.pairs.rows],
            "title_code": self.pairs.titles,
            "item_code": self.items,
        }
        for name in self.scores:
            columns |= {f"{name}_score": self.scores[name], f"{name}_rank": self.ranks[name]}
        return pa.table(columns)

    @classmethod
    def from_rows(cls, rows: dict[str, np.ndarray], user_codes: np.ndarray) -> Candidates:
        """Read back rows of `candidate_rows` for users in order of their code."""
        names = [column.removesuffix("_rank") for column in rows if column.endswith("_rank")]
        return cls(
            Pairs.of_rows(rows, user_codes),
            rows["item_code"],
            {name: rows[f"{name}_score"] for name in names},
            {name: rows[f"{name}_rank"] for name in names},
        )


def retrieve(routes: Routes, batch: Batch) -> Candidates:
    """Ask each fitted route for its share, and merge the answers."""
    assert len(batch) <= 2**13, "a user, a title and a position must fit in one key"
    found = {route.name: route.propose(batch, depth) for route, depth in routes.items()}
    proposals = [answer.pairs for answer in found.values()]
    keys = np.concatenate([pairs.rows.astype(np.int64) << 24 | pairs.titles for pairs in proposals])
    # With its own position in its low bits, a key needs only a plain sort to be traced back.
    traced = np.sort(keys << 26 | np.arange(len(keys)))
    keys, is_first = traced >> 26, np.ones(len(keys), bool)
    is_first[1:] = keys[1:] != keys[:-1]
    merged_place = np.empty(len(keys), np.int64)
    merged_place[traced & (2**26 - 1)] = np.cumsum(is_first) - 1
    keys = keys[is_first]
    merged = Pairs.of((keys >> 24).astype(np.int32), (keys & (2**24 - 1)).astype(np.int32), len(batch))

    ranks = {name: np.full(len(merged), NOT_FOUND, np.uint16) for name in found}
    for name, pairs, places in zip(
        found, proposals, np.split(merged_place, np.cumsum([len(p) for p in proposals])), strict=False
    ):
        ranks[name][places] = pairs.places + 1
    scores = {name: answer.score(merged).astype(np.float32, copy=False) for name, answer in found.items()}
    items = batch.titles.offers.items[merged.spread(batch.audience), merged.titles]
    return Candidates(merged, items, scores, ranks)
