"""Score, re-rank and explain one batch of users' candidates."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys_dagster.dataset.pairs import Pairs
from recsys_dagster.dataset.timeline import Dataset
from recsys_dagster.dataset.titles import TEXT, Titles
from recsys_dagster.dataset.users import Batch, Users
from recsys_dagster.lists.dislikes import pushed_down
from recsys_dagster.lists.fatigue import Fatigue
from recsys_dagster.lists.reasons import find_reasons, reason_names
from recsys_dagster.lists.rerank import (
    LEANING_PLACES,
    SHORTEST_WITH_DISCOVERY,
    cap_genres,
    cap_kinds,
    discover,
    lean,
)
from recsys_dagster.project import Project
from recsys_dagster.ranking.gate import RANKER
from recsys_dagster.ranking.label_sources import FeatureSet, label_source
from recsys_dagster.ranking.ranker import Ranker
from recsys_dagster.ranking.trained import TrainedRanker
from recsys_dagster.retrieval.merge import Candidates, retrieve
from recsys_dagster.retrieval.routes import Routes
from recsys_dagster.retrieval.simple_orders import COSINE, opinion, order_scores, popularity_scores
from recsys_dagster.store import Connection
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
    routes: Routes
    features: FeatureSet
    ranker: Ranker | None
    served: str
    best_popularity: str | None
    genre_lean: float
    discovery: float
    fatigue: Fatigue | None
    max_per_genre: int | None
    max_repeat_share: float
    list_size: int
    kept_ranks: int
    keeps_features: bool
    keeps_order: bool
    """Of all candidates, which shelves draw on."""

    @classmethod
    def of(
        cls, db: Connection, project: Project, dataset: Dataset, routes: Routes, ranker: TrainedRanker
    ) -> ListMaker:
        source = label_source(project)
        return cls(
            titles=dataset.titles,
            half_life=dataset.half_life,
            routes=routes,
            features=source.feature_set(project, dataset.titles, ranker.tuned),
            ranker=Ranker.read(db) if ranker.trained else None,
            served=ranker.served,
            best_popularity=ranker.best_popularity,
            genre_lean=project.ranking.genre_lean,
            discovery=project.ranking.discovery,
            fatigue=Fatigue.of(db, project, dataset),
            max_per_genre=project.ranking.max_per_genre,
            max_repeat_share=project.ranking.max_repeat_share,
            list_size=project.list_size,
            kept_ranks=source.kept_ranks(project),
            keeps_features=project.publish is not None,
            keeps_order=bool(project.shelves),
        )

    def __post_init__(self) -> None:
        self.popularity = popularity_scores(self.titles)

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
                opinion(self.served, candidates),
            )
        unpushed, scores = scores, pushed_down(scores, self.served == RANKER, self.routes, batch, pairs)
        order = own_order = pairs.best(scores, len(pairs))
        if self.ranker and self.served != RANKER:
            own_order = pairs.best(self.ranker.score(values), len(pairs))
        elif scores is not unpushed:
            own_order = pairs.best(unpushed, len(pairs))
        if self.genre_lean and self.served == RANKER and self.titles.genres.matrix.nnz and len(batch.history):
            order = order[
                lean(
                    batch,
                    pairs.take(order),
                    scores[order],
                    self.genre_lean,
                    min(self.list_size, LEANING_PLACES),
                )
            ]
        has_room = self.served == RANKER and self.list_size >= SHORTEST_WITH_DISCOVERY
        if self.discovery and self.best_popularity and has_room:
            fame = np.log(self.popularity[self.best_popularity] + np.float32(0.1))
            merit = scores - self.discovery * fame[pairs.titles]
            order = order[discover(pairs.take(order), merit[order], self.list_size)]
        if self.fatigue:
            order = order[self.fatigue.sink(batch.users, pairs.take(order))]
        order = self._with_few_repeats(batch, pairs, order)
        if self.max_per_genre:
            order = order[cap_genres(pairs.take(order), self.titles.genres.first, self.max_per_genre)]
            order = self._with_few_repeats(batch, pairs, order)  # again, as that may have moved some up
        return Ranked(values, scores, _ranks(pairs, own_order), _ranks(pairs, order), order)

    def _with_few_repeats(self, batch: Batch, pairs: Pairs, order: np.ndarray) -> np.ndarray:
        if self.max_repeat_share == 1:
            return order
        ordered, cap = pairs.take(order), int(self.max_repeat_share * self.list_size + 1e-9)
        return order[cap_kinds(ordered, np.minimum(batch.view_of(ordered), 0), cap)]

    def from_stored(self, task: tuple[Users, pa.Table]) -> dict[str, pa.Table]:
        """Return the coded lists of users, from their rows of `candidate_rows`."""
        users, rows = task
        candidates = Candidates.from_rows(as_arrays(rows), users.codes)
        return self._lists(Batch(users, self.titles, self.half_life), candidates, {})

    def from_scratch(self, users: Users) -> dict[str, pa.Table]:
        """Retrieve too. These rows also hold the `audience`, which alone tells newcomers apart."""
        batch = Batch(users, self.titles, self.half_life)
        return self._lists(batch, retrieve(self.routes, batch), {"audience": batch.audience})

    def code_tables(self) -> dict[str, pa.Table]:
        """Return what the codes in the lists stand for."""
        titles = self.titles.rows
        names = pc.coalesce(titles["title"], titles["series"])
        return {
            "items": self.titles.offers.item_rows,
            "titles": titles.select(["title_code", "series", "item_id"]).append_column("name", names),
            "names": reason_names(list(self.routes)),
        }

    def _pushes(self, candidates: Candidates, ranked: Ranked, kept: np.ndarray) -> dict[str, np.ndarray]:
        """Return what each route's features add to the scores of the `kept`, beside the user's average candidate."""
        if not self.ranker or self.served != RANKER:
            name = TEXT if self.served == COSINE else self.served
            return (
                {name: (candidates.ranks[name][kept] > 0).astype(np.float32)}
                if name in candidates.ranks
                else {}
            )
        pairs, prior, pushes = candidates.pairs, self.ranker.prior, {}
        for route in self.routes:
            columns = [place for place, one in enumerate(self.features.routes) if one == route.name]
            if route.reads_history and (own := prior.only(columns)).columns:
                terms = own.score(ranked.values)
                pushes[route.name] = (
                    terms[kept] - (pairs.sum(terms) / np.maximum(pairs.lengths, 1))[pairs.rows[kept]]
                )
        return pushes

    def _lists(
        self, batch: Batch, candidates: Candidates, per_user: dict[str, np.ndarray]
    ) -> dict[str, pa.Table]:
        ranked, routes = self.rank(batch, candidates), list(self.routes)
        # The ranker's own list is kept too, so that the cost of re-ranking can be measured.
        is_kept = (ranked.ranks <= self.kept_ranks) | (ranked.ranker_ranks <= max(self.list_size, 10))
        kept = ranked.order[is_kept[ranked.order]]
        listed = candidates.take(kept)
        keys = {"user_code": batch.users.codes[listed.pairs.rows], "title_code": listed.pairs.titles}
        places = {"rank": ranked.ranks[kept], "ranker_rank": ranked.ranker_ranks[kept]}
        places |= {name: listed.pairs.spread(values) for name, values in per_user.items()}
        reasons = find_reasons(routes, batch, listed, self._pushes(candidates, ranked, kept))
        score = ranked.scores[kept].astype(np.float32)
        tables = {
            "ranked_rows": pa.table({**keys, "item_code": listed.items, **places, "score": score, **reasons})
        }
        if self.keeps_order:
            every = candidates.pairs.take(ranked.order)
            tables["candidate_order"] = pa.table(
                {"user_code": every.spread(batch.users.codes), "title_code": every.titles}
            )
        if self.keeps_features:  # a vector's columns are too many to log
            widths = Counter(self.features.names)
            named = zip(self.features.names, ranked.values, strict=True)
            tables["listed_feature_rows"] = pa.table(
                keys | {name: row[kept] for name, row in named if widths[name] == 1}
            )
        return tables


def _ranks(pairs: Pairs, order: np.ndarray) -> np.ndarray:
    ranks = np.empty(len(pairs), np.int32)
    ranks[order] = pairs.places + 1
    return ranks
