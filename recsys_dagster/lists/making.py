"""Score, re-rank and explain one batch of users' candidates."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from recsys_dagster.dataset.pairs import Pairs
from recsys_dagster.dataset.titles import TEXT, Titles
from recsys_dagster.dataset.users import Batch, Users
from recsys_dagster.lists.reasons import best_routes, find_reasons
from recsys_dagster.lists.rerank import SHORTEST_WITH_DISCOVERY, cap_genres, discover
from recsys_dagster.ranking.features import FeatureTable
from recsys_dagster.ranking.gate import RANKER
from recsys_dagster.ranking.model import Ranker
from recsys_dagster.ranking.simple_orders import order_scores, popularity_scores
from recsys_dagster.retrieval.merge import Candidates
from recsys_dagster.retrieval.routes import Route
from recsys_dagster.store.batches import as_arrays


@dataclass
class Ranked:
    """A batch's candidates with their places, from 1, in the ranker's order and in the served one."""

    values: np.ndarray
    scores: np.ndarray
    ranker_ranks: np.ndarray
    ranks: np.ndarray
    order: np.ndarray


@dataclass
class ListMaker:
    titles: Titles
    half_life: float
    routes: list[Route]
    features: FeatureTable
    ranker: Ranker | None
    served: str
    best_popularity: str
    discovery: float
    max_per_genre: int | None
    list_size: int
    kept_ranks: int
    keeps_features: bool

    def __post_init__(self) -> None:
        self.popularity = popularity_scores(self.titles)
        self.fame = np.log(self.popularity[self.best_popularity] + np.float32(0.1))

    def rank(self, batch: Batch, candidates: Candidates) -> Ranked:
        pairs, values = candidates.pairs, self.features(batch, candidates)
        if self.ranker and self.served == RANKER:
            scores = self.ranker.score(values)
        else:
            scores = order_scores(
                self.served,
                pairs.titles,
                self.popularity,
                batch.region_lift(pairs),
                candidates.scores.get(TEXT),
            )
        order = own_order = pairs.best(scores, len(pairs))
        if self.ranker and self.served != RANKER:
            own_order = pairs.best(self.ranker.score(values), len(pairs))
        if self.discovery and self.served == RANKER and self.list_size >= SHORTEST_WITH_DISCOVERY:
            merit = scores - self.discovery * self.fame[pairs.titles]
            order = order[discover(pairs.take(order), merit[order], self.list_size)]
        if self.max_per_genre:
            order = order[cap_genres(pairs.take(order), self.titles.genres.first, self.max_per_genre)]
        return Ranked(values, scores, _ranks(pairs, own_order), _ranks(pairs, order), order)

    def __call__(self, task: tuple[Users, pa.Table]) -> dict[str, pa.Table]:
        users, rows = task
        batch, codes = Batch(users, self.titles, self.half_life), users.traits["code"]
        candidates = Candidates.from_rows(as_arrays(rows), codes)
        ranked = self.rank(batch, candidates)
        # The ranker's own list is kept too, so that the cost of re-ranking can be measured.
        is_kept = (ranked.ranks <= self.kept_ranks) | (ranked.ranker_ranks <= max(self.list_size, 10))
        kept = ranked.order[is_kept[ranked.order]]
        listed = candidates.take(kept)
        keys = {"user_code": codes[listed.pairs.rows], "title_code": listed.pairs.titles}
        tables = {
            "ranked_rows": pa.table(
                {
                    **keys,
                    "item_code": listed.items,
                    "rank": ranked.ranks[kept],
                    "ranker_rank": ranked.ranker_ranks[kept],
                    "score": ranked.scores[kept].astype(np.float32),
                    **find_reasons(self.routes, batch, listed, best_routes(self.routes, batch, listed)),
                }
            )
        }
        if self.keeps_features:
            names = (feature.name for feature in self.features.features)
            tables["listed_feature_rows"] = pa.table(
                keys | dict(zip(names, ranked.values[:, kept], strict=True))
            )
        return tables


def _ranks(pairs: Pairs, order: np.ndarray) -> np.ndarray:
    ranks = np.empty(len(pairs), np.int32)
    ranks[order] = pairs.places + 1
    return ranks
