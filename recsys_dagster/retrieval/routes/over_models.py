"""A route for each kind of model: the model scores, and the route finds the best that a user may get."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
from pydantic import ValidationError

from recsys_dagster.dataset.pairs import NO_TITLE, Pairs, lookup
from recsys_dagster.dataset.timeline import Dataset
from recsys_dagster.dataset.titles import TEXT, Titles
from recsys_dagster.dataset.users import Batch
from recsys_dagster.dataset.viewing import SCALES
from recsys_dagster.errors import UserError
from recsys_dagster.models.base import (
    Evidence,
    HeadModel,
    LinkModel,
    Model,
    OrderModel,
    Settings,
    VectorModel,
)
from recsys_dagster.models.cosine import Cosine, CosineSettings
from recsys_dagster.models.favourites import Favourites
from recsys_dagster.retrieval.nearest import Nearest, top_k
from recsys_dagster.retrieval.routes.base import Found, Route, best_of_matrix, first_unseen

BARRED = np.float32(-np.inf)
FAVOURITES = "favourites"
HITS = 10  # at each scale of popularity


class ModelRoute[Kind: Model](Route):
    model: Kind
    reads_history = True

    def __init__(
        self, name: str, kind: type[Kind], reason: str, settings: Settings | None = None, linear: bool = False
    ) -> None:
        super().__init__(name)
        self.kind, self.settings = kind, settings or kind.settings_type()
        self.reason, self.has_linear_score = reason, linear

    def configure(self, changes: dict[str, float]) -> None:
        try:
            self.settings = self.settings.model_validate(dict(self.settings) | changes)
        except ValidationError as error:
            fault, names = error.errors()[0], ", ".join(type(self.settings).model_fields) or "none"
            raise UserError(
                f"[retrieval] settings.{self.name}.{fault['loc'][0]}: {fault['msg']}. Its settings are: {names}."
            ) from None

    def fit(self, dataset: Dataset, audience_size: int) -> None:
        self.use(self.kind.fit(dataset, self.settings), dataset.titles, audience_size)

    def use(self, model: Kind, titles: Titles, audience_size: int) -> None:
        """Search with a model that is already fitted."""
        self.model = model

    def propose(self, batch: Batch, depth: int) -> Found:
        if not depth:
            return Found(Pairs.of_padded(np.zeros((len(batch), 0), np.int32)), self._scorer(batch))
        return self.search(batch, depth)  # each search below passes over what a user may not get

    def evidence(self, batch: Batch, pairs: Pairs) -> Evidence | None:
        return self.model.evidence(batch, pairs)

    def nearness(self, batch: Batch, pairs: Pairs) -> np.ndarray | None:
        return self.model.nearness(batch, pairs)

    def _scorer(self, batch: Batch) -> Callable[[Pairs], np.ndarray]:
        return partial(self.model.score, batch)


class OrderRoute(ModelRoute[OrderModel]):
    reads_history = False

    def search(self, batch: Batch, depth: int) -> Found:
        return Found(first_unseen(self.model.order, batch, depth), self._scorer(batch))


class PopularRoute(OrderRoute):
    def can_claim(self, titles: Titles, codes: np.ndarray) -> np.ndarray:
        return titles.viewing.is_popular[codes]


class NewRoute(OrderRoute):
    def can_claim(self, titles: Titles, codes: np.ndarray) -> bool:
        return bool((titles.age > 1).any())  # in a log's first horizon, every title only looks new


class FavouritesRoute(ModelRoute[Favourites]):
    """The one built-in route that proposes titles again. It has a score for every such title, and for no other."""

    reads_history = False  # its reason names no other title, and tuning leaves it alone

    def __init__(self) -> None:
        super().__init__(FAVOURITES, Favourites, "You viewed this before")

    def use(self, model: Favourites, titles: Titles, audience_size: int) -> None:
        self.model, self.is_hit = model, np.zeros(len(titles), bool)
        for scale in SCALES:
            self.is_hit[
                np.argsort(-titles.viewing.score(scale) * titles.offers.listable, kind="stable")[:HITS]
            ] = True

    def search(self, batch: Batch, depth: int) -> Found:
        usable = batch.may_get(batch.history)
        own, scores = batch.history.take(usable), self.model.of_history(batch)[usable]
        # Popularity passes over what was viewed, so its hits keep their place among the candidates here.
        is_hit = self.is_hit[own.titles] & (depth >= 2 * self.is_hit.sum())
        chosen = own.best(np.where(is_hit, np.inf, scores), depth)
        kept = own.take(chosen)
        return Found(kept.take(kept.best(scores[chosen], depth)), self._scorer(batch))


class LinkRoute(ModelRoute[LinkModel]):
    def use(self, model: LinkModel, titles: Titles, audience_size: int) -> None:
        self.model = model
        if "{shared}" in self.reason:
            self.shared_names = getattr(titles, model.settings.field).names

    def search(self, batch: Batch, depth: int) -> Found:
        return Found(best_of_matrix(self.model.reached(batch), batch, depth).pairs, self._scorer(batch))


class HeadRoute(ModelRoute[HeadModel]):
    def can_claim(self, titles: Titles, codes: np.ndarray) -> np.ndarray:
        return titles.viewing.viewers[codes] > 0  # one with none only borrows an audience

    def search(self, batch: Batch, depth: int) -> Found:
        head, allowed = self.model.head, batch.titles.offers.allowed[:, self.model.head]
        scores = self.model.head_scores(batch)
        scores = np.where(
            scores > 0 if allowed.all() else (scores > 0) & allowed[batch.audience], scores, BARRED
        )
        scores[batch.seen[:, head].nonzero()] = BARRED
        found = Pairs.of_padded(top_k(scores, depth)[0])
        return Found(replace(found, titles=head[found.titles]), self._scorer(batch))


class VectorRoute(ModelRoute[VectorModel]):
    """Titles and users without a vector take no part."""

    def use(self, model: VectorModel, titles: Titles, audience_size: int) -> None:
        allowed = titles.offers.allowed & model.has_vector(titles)
        self.model, self.nearest = model, Nearest(model.title_vectors(titles), allowed, audience_size)

    def search(self, batch: Batch, depth: int) -> Found:
        return Found(self._nearest(batch, depth)[0], self._scorer(batch))

    def figures(self, batch: Batch, depth: int) -> dict[str, float]:
        queries = self.model.user_vectors(batch)
        asks = np.asarray(queries.any(axis=1))
        if not (self.nearest.is_approximate and asks.any()):
            return {}
        recall = self.nearest.recall(queries[asks], batch.audience[asks], batch.seen[asks], depth)
        return {f"{self.name}_search_recall": recall}

    def _nearest(self, batch: Batch, depth: int) -> tuple[Pairs, np.ndarray]:
        queries = self.model.user_vectors(batch)
        asks = np.asarray(queries.any(axis=1))
        found, scores = (
            np.full((len(batch), depth), NO_TITLE, np.int32),
            np.empty((len(batch), depth), np.float32),
        )
        if asks.any():
            found[asks], scores[asks] = self.nearest.search(
                queries[asks], batch.audience[asks], batch.seen[asks], depth
            )
        return Pairs.of_padded(found), scores[found != NO_TITLE]


class ProfileRoute(VectorRoute):
    """The only route of a project that an LLM teaches. Its reason gives a title's place by cosine."""

    reads_history = False

    def __init__(self, depth: int) -> None:
        super().__init__(TEXT, Cosine, "{shared}", CosineSettings(space=TEXT))
        close = [f"Close to your profile (no. {place})" for place in range(1, depth + 1)]
        raised = [f"{words}, and raised by the ranker" for words in close]
        self.shared_names = pa.array(["Suits the average reader", *close, *raised])

    def search(self, batch: Batch, depth: int) -> Found:
        pairs, cosines = self._nearest(batch, depth)
        found = pairs.matrix(cosines, len(batch.titles))
        return Found(pairs, lambda wanted: lookup(found, wanted.rows, wanted.titles))

    def explain(self, batch: Batch, pairs: Pairs, ranks: np.ndarray) -> Evidence:
        sentence = ranks + (pairs.places + 1 < ranks) * (len(self.shared_names) // 2)
        return Evidence(np.full(len(pairs), -1), sentence * pairs.spread(batch.users.traits["is_described"]))
