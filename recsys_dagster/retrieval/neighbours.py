"""Each title's neighbours: from co-viewing where there is enough, and from cards where there is not."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from recsys_dagster.dataset.pairs import Pairs, lookup
from recsys_dagster.dataset.similarity import dot_products
from recsys_dagster.dataset.timeline import Dataset
from recsys_dagster.dataset.titles import TEXT
from recsys_dagster.models.co_viewing import CoViewing
from recsys_dagster.parallel import on_threads
from recsys_dagster.retrieval.nearest import Nearest

KEPT = 30  # the published ones, and a reserve
BASES = ("viewers", "cards", "popularity")
TITLES_AT_ONCE = 1000
ENOUGH_VIEWERS = 30
COMPARED = 100  # of the titles that are viewed with one, those whose cards are read
# Two equal cards are worth one co-view. That falls by this much, in logs, per unit of cosine.
CARD_FALL = 6
CARD_PULL, GENRE_PULL = 3, 2  # what a unit of either cosine adds to the log of any neighbour's score


class Neighbours:
    """A neighbour is listable, and never needs a higher age than the title beside which it stands."""

    def __init__(self, dataset: Dataset, needs_age: np.ndarray, ceilings: np.ndarray) -> None:
        """Both are per title. One that may not be listed needs an infinite age."""
        self.model = CoViewing.fit(dataset)
        self.viewers = np.bincount(dataset.users.titles, minlength=len(dataset.titles))  # no skip counts
        ages, self.bracket = np.unique(ceilings, return_inverse=True)
        self.allowed = needs_age <= ages[:, None]
        by_fame = np.argsort(-dataset.titles.viewing.score("h"), kind="stable")
        self.famous = np.full((len(ages), KEPT + 1), -1, np.int32)
        for row, allowed in zip(self.famous, self.allowed, strict=True):
            famous = by_fame[allowed[by_fame]][: KEPT + 1]
            row[: len(famous)] = famous
        genres = dataset.titles.genres.matrix
        self.genres = csr_array(genres / np.sqrt(np.maximum(genres.sum(axis=1), 1))[:, None])
        self.vectors = dataset.titles.spaces.get(TEXT)
        if self.vectors is not None:
            self.has_card = np.asarray(self.vectors.any(axis=1))
            searchers = int((self.viewers < ENOUGH_VIEWERS).sum())
            with threadpool_limits(1, "blas"):
                self.cards = Nearest(self.vectors, self.allowed & self.has_card, searchers)

    def of_all(self, threads: int) -> Iterator[pa.Table]:
        codes = np.arange(len(self.viewers), dtype=np.int32)
        return on_threads(self.of, np.array_split(codes, len(codes) // TITLES_AT_ONCE + 1), threads)

    def of(self, codes: np.ndarray) -> pa.Table:
        """Return `title_code`, `rank`, `similar_code`, `score` and `basis`, in the order of the first two."""
        together = self.model.together(codes)
        pairs = Pairs.of_entries(together)
        fits = self.allowed[pairs.spread(self.bracket[codes]), pairs.titles] & (
            pairs.titles != pairs.spread(codes)
        )
        scores = together.data * self.model.appeal[pairs.titles] * fits
        best = pairs.best(scores, COMPARED if self.vectors is not None or self.genres.nnz else KEPT)
        best = best[fits[best]]
        pairs, counts = pairs.take(best), together.data[best]
        evidence = counts
        if self.vectors is not None:
            pairs, counts, evidence = self._with_cards(
                codes, self.vectors, pairs.matrix(counts, len(self.viewers))
            )
        scores = evidence * self.model.appeal[pairs.titles]
        if self.genres.nnz:
            scores *= np.exp(
                GENRE_PULL * (self.genres[pairs.spread(codes)] * self.genres[pairs.titles]).sum(axis=1)
            )
        best = pairs.best(scores, KEPT)
        return self._filled_up(codes, pairs.take(best), scores[best], is_by_cards=counts[best] == 0)

    def _with_cards(
        self, codes: np.ndarray, vectors: np.ndarray, together: csr_array
    ) -> tuple[Pairs, np.ndarray, np.ndarray]:
        """Add the nearest cards where viewers are few. Return the pairs, their co-views and their evidence."""
        is_thin = (self.viewers[codes] < ENOUGH_VIEWERS) | (np.diff(together.indptr) < KEPT)
        asks, nearest = is_thin & self.has_card[codes], np.full((len(codes), KEPT), -1, np.int32)
        askers, size = codes[asks], len(vectors)
        themselves = Pairs.of_padded(askers[:, None]).matrix(np.ones(len(askers), bool), size)
        nearest[asks], _ = self.cards.search(vectors[askers], self.bracket[askers], themselves, KEPT)
        near = Pairs.of_padded(nearest)
        pairs = Pairs.of_matrix(together + near.matrix(np.ones(len(near), np.float32), size))
        counts = lookup(together, pairs.rows, pairs.titles)
        distance = 1 - dot_products(vectors, pairs, lambda rows: vectors[codes[rows], None])[:, 0]
        return pairs, counts, (counts + np.exp(-CARD_FALL * distance)) * np.exp(-CARD_PULL * distance)

    def _filled_up(
        self, codes: np.ndarray, pairs: Pairs, scores: np.ndarray, is_by_cards: np.ndarray
    ) -> pa.Table:
        """Popular titles take the places that are left, with a score of 0. A title's best neighbour has 1."""
        short = np.flatnonzero(pairs.lengths < KEPT)
        fillers = np.full((len(codes), KEPT + 1), -1, np.int32)
        fillers[short] = self.famous[self.bracket[codes[short]]]
        fillers[fillers == codes[:, None]] = -1
        had = pairs.take(pairs.spread(pairs.lengths < KEPT))
        twice, places = np.nonzero(fillers[had.rows] == had.titles[:, None])
        fillers[had.rows[twice], places] = -1
        extra = Pairs.of_padded(fillers)
        extra = extra.take(extra.places < extra.spread(KEPT - pairs.lengths))

        order = np.argsort(np.concatenate([pairs.rows, extra.rows]), kind="stable")
        both = Pairs.of_lengths(
            pairs.lengths + extra.lengths, np.concatenate([pairs.titles, extra.titles])[order]
        )
        shares = scores / scores[pairs.spread(pairs.starts[:-1])]
        return pa.table(
            {
                "title_code": both.spread(codes),
                "rank": (both.places + 1).astype(np.uint8),
                "similar_code": both.titles,
                "score": np.pad(shares, (0, len(extra)))[order].astype(np.float32),
                "basis_code": np.pad(
                    is_by_cards.astype(np.uint8), (0, len(extra)), constant_values=BASES.index("popularity")
                )[order],
            }
        )
