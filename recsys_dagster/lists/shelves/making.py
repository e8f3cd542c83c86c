"""Choose, fill and order the shelves of one batch of users."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from recsys_dagster.dataset.pairs import NO_TITLE, Pairs, lookup
from recsys_dagster.dataset.users import Batch, Users
from recsys_dagster.lists.making import ListMaker
from recsys_dagster.lists.shelves.layout import RESERVE, TAKEN, Layout, Slot, Source
from recsys_dagster.lists.shelves.narrowing import ranked_anew
from recsys_dagster.lists.shelves.stock import Stock
from recsys_dagster.store.batches import as_arrays

SPARE_SUBJECTS = 3  # views or genres that are tried beyond a shelf's count, in case some give too few titles
TASTE_VIEWS = 100


@dataclass
class PageMaker:
    lists: ListMaker
    stocks: list[Stock]
    narrow: dict[str, ListMaker]
    """By the name of each `for_you` shelf that has a `where`."""
    is_named: np.ndarray
    """Per title: whether a heading can name it."""
    usual_taste: np.ndarray
    """Per genre: its share of everyone's viewing."""

    def from_stored(self, task: tuple[Users, pa.Table, pa.Table | None]) -> dict[str, pa.Table]:
        """Return the coded pages of users, from their rows of `candidate_order` and their next episodes."""
        users, order, episodes = task
        batch = Batch(users, self.lists.titles, self.lists.half_life)
        ranked = Pairs.of_rows(as_arrays(order), users.codes)
        return {"shelf_rows": _Pages(self, batch, ranked, episodes).rows(users.codes)}

    def for_newcomers(self, users: Users) -> dict[str, pa.Table]:
        batch = Batch(users, self.lists.titles, self.lists.half_life)
        ranked = ranked_anew(self.lists, batch, np.ones(len(batch), bool))
        return {"shelf_rows": _Pages(self, batch, ranked, None).rows(-1 - batch.audience)}


class _Pages:
    def __init__(self, maker: PageMaker, batch: Batch, ranked: Pairs, episodes: pa.Table | None) -> None:
        self.maker, self.batch, self.ranked, self.layout = maker, batch, ranked, Layout(batch)
        self.everyone, self.no_subjects = np.ones(len(batch), bool), np.zeros(len(batch), np.int32)
        self.episodes = as_arrays(episodes) if episodes is not None and len(episodes) else None
        # A show in progress belongs on its own shelf, wherever that is in the project file.
        for stock in sorted(maker.stocks, key=lambda stock: stock.shelf.kind != "next_episode"):
            if stock.shelf.kind in ("because_you_viewed", "genre"):
                self._add_several(stock)
            else:
                self.layout.add(self._slot(stock))
        self.layout.add_reserves()

    def rows(self, user_codes: np.ndarray) -> pa.Table:
        stocks, slots = {stock.shelf.name: stock for stock in self.maker.stocks}, self.layout.slots
        parts = [
            {
                name: np.zeros(0, np.int32)
                for name in ("row", "shelf_rank", "heading_code", "rank", "item_code")
            }
        ]
        for slot, shelf_ranks in zip(slots, self._shelf_ranks(), strict=True):
            pairs = Pairs.of_padded(slot.titles)
            items, subjects = self._items_and_subjects(slot, pairs)
            headings = subjects + stocks[slot.shelf.name].first_heading
            columns = (pairs.rows, pairs.spread(shelf_ranks), headings, pairs.places + 1, items)
            parts.append(dict(zip(parts[0], columns, strict=True)))
        rows = {name: np.concatenate([part[name] for part in parts], dtype=np.int32) for name in parts[0]}
        order = np.argsort(rows["row"].astype(np.uint16), kind="stable")
        owners = user_codes[rows.pop("row")[order]].astype(np.int32)
        return pa.table({"user_code": owners} | {name: values[order] for name, values in rows.items()})

    def _shelf_ranks(self) -> np.ndarray:
        """Return slots by users. Shows in progress lead, and then the shelves whose first titles rank best."""
        merit = self.ranked.matrix((1 / (self.ranked.places + 5)).astype(np.float32), len(self.batch.titles))
        worth = np.zeros((len(self.layout.slots), len(self.batch)))
        for own, slot in zip(worth, self.layout.slots, strict=True):
            shown = Pairs.of_padded(slot.titles[:, : slot.shelf.size])
            total = shown.sum(lookup(merit, shown.rows, shown.titles) / np.log2(shown.places + 2))
            own[:] = np.where(slot.is_wanted, np.inf if slot.shelf.kind == "next_episode" else total, -1)
        return np.argsort(np.argsort(-worth, axis=0, kind="stable"), axis=0) + 1

    def _items_and_subjects(self, slot: Slot, pairs: Pairs) -> tuple[np.ndarray, np.ndarray]:
        if slot.shelf.kind == "next_episode" and self.episodes:
            shows = Pairs.of_rows(self.episodes, self.batch.users.codes)
            numbered = shows.matrix(np.arange(1, len(shows) + 1), len(self.batch.titles))
            found = lookup(numbered, pairs.rows, pairs.titles) - 1
            return self.episodes["item_code"][found], self.episodes["is_new_season"][found]
        items = self.batch.titles.offers.items[pairs.spread(self.batch.audience), pairs.titles]
        return items, pairs.spread(slot.subjects)

    def _slot(self, stock: Stock) -> Slot:
        batch, shelf = self.batch, stock.shelf
        if shelf.kind == "next_episode":
            shows = Pairs.of_padded(np.zeros((len(batch), 0), np.int32))
            if self.episodes:
                shows = Pairs.of_rows(self.episodes, batch.users.codes).take(
                    stock.items[self.episodes["item_code"]]
                )
            return Slot(shelf, [lambda _: shows], self.everyone, self.no_subjects, avoids=TAKEN)
        own = self._within(stock, self.ranked)
        if shelf.kind == "again":
            viewed = batch.history.take(batch.history.best(batch.weights, len(batch.history)))
            if "may_repeat" in batch.users.per_view:  # the ranker then has an opinion of them
                viewed = self._within(stock, viewed.take(batch.may_get(viewed)))
                own = own.take(batch.view_of(own) >= 0)
            else:
                viewed = own = self._within(stock, viewed)
            return Slot(
                shelf, [lambda _: own, lambda _: viewed], self.everyone, self.no_subjects, avoids=TAKEN
            )
        sources = [lambda _: own, self._queued(stock, batch.audience)]
        if shelf.kind == "popular":
            del sources[0]
        elif maker := self.maker.narrow.get(shelf.name):
            is_short = own.sum(self.layout.marks[own.rows, own.titles] == 0) < shelf.size
            if is_short.any():
                anew = ranked_anew(maker, batch, is_short)
                sources.insert(0, lambda _: anew)
        return Slot(shelf, sources, self.everyone, self.no_subjects)

    def _add_several(self, stock: Stock) -> None:
        """Try each user's subjects in turn, until they have `count` shelves."""
        lacking = np.full(len(self.batch), stock.shelf.count)
        for subjects in self._subjects(stock).T:
            if (is_wanted := (lacking > 0) & (subjects != NO_TITLE)).any():
                subjects = np.maximum(subjects, 0)
                sources = list(self._of_subjects(stock, subjects, is_wanted))
                lacking -= self.layout.add(Slot(stock.shelf, sources, is_wanted, subjects))

    def _subjects(self, stock: Stock) -> np.ndarray:
        """Return users by tries: their latest views, or their favourite genres."""
        batch, tries = self.batch, stock.shelf.count + SPARE_SUBJECTS
        if stock.shelf.kind == "genre":
            tastes = Pairs.of_matrix(taste := batch.profile(TASTE_VIEWS) @ batch.titles.genres.matrix)
            best = tastes.take(tastes.best(taste.data + 1e-3 * self.maker.usual_taste[tastes.titles], tries))
        else:
            best = batch.history.take(self.maker.is_named[batch.history.titles])
            best = best.take(best.places < tries)
        subjects = np.full((len(batch), tries), NO_TITLE, np.int32)
        subjects[best.rows, best.places] = best.titles
        if stock.shelf.kind == "genre":
            usual = np.argsort(-self.maker.usual_taste, kind="stable")[:tries]
            subjects[best.lengths == 0, : len(usual)] = usual
        return subjects

    def _of_subjects(self, stock: Stock, subjects: np.ndarray, is_wanted: np.ndarray) -> Iterator[Source]:
        if stock.shelf.kind == "because_you_viewed":
            neighbours = self._queued(stock, subjects)
            yield lambda wanting: self._within(stock, neighbours(wanting))
            return
        genres, own = self.batch.titles.genres.matrix, self.ranked.take(self.ranked.spread(is_wanted))
        own = self._within(stock, own.take(lookup(genres, own.titles, own.spread(subjects)) > 0))
        yield lambda _: own
        yield self._queued(stock, self.batch.audience.astype(np.int64) * genres.shape[1] + subjects)

    def _queued(self, stock: Stock, keys: np.ndarray) -> Source:
        def heads(wanting: np.ndarray) -> Pairs:
            fatigue, depth = self.maker.lists.fatigue, stock.shelf.size + RESERVE + self.layout.marked
            pairs = stock.queues.heads(keys, wanting * depth)
            return pairs.take(fatigue.sink(self.batch.users, pairs)) if fatigue else pairs

        return heads

    def _within(self, stock: Stock, pairs: Pairs) -> Pairs:
        return pairs.take(stock.within[pairs.spread(self.batch.audience), pairs.titles])
