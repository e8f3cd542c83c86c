"""What concerns the list as a whole. What the rules forbid never reaches it: retrieval bars that."""

import numpy as np

from recsys_dagster.dataset.pairs import Pairs, earlier_alike, lookup
from recsys_dagster.dataset.users import Batch

SHORTEST_WITH_DISCOVERY = 5  # in a shorter list, the last place matters too much
LEANING_PLACES = 30  # at most, since the cost grows with their square
LEAN_DEPTH = 3  # a leaning list is chosen from this many times its length
SURE_OF_TASTE = 3  # with this many views, the lean is half as strong


def lean(batch: Batch, ordered: Pairs, scores: np.ndarray, strength: float, list_size: int) -> np.ndarray:
    """Return an order of `ordered` whose first `list_size` have genres more like the history's (Steck, 2018).

    They are chosen one by one, and a title gains up to `strength` for the part of it that is of genres which
    the list still lacks. The chosen keep their order, which halves the cost in NDCG.
    """
    genres, width = batch.titles.genres.matrix, LEAN_DEPTH * list_size
    per_genre = (1 / np.maximum(np.diff(genres.indptr), 1)).astype(np.float32)
    taste = batch.history.matrix(per_genre[batch.history.titles], len(batch.titles)) @ genres
    views = np.asarray(taste.sum(axis=1))
    near = np.flatnonzero(ordered.places < width)
    cells = ordered.rows[near] * width + ordered.places[near]
    parts = Pairs.of_matrix(genres[ordered.titles[near]])  # a row for each of `near`
    users, cell, size = (
        ordered.rows[near][parts.rows],
        cells[parts.rows],
        per_genre[ordered.titles[near]][parts.rows],
    )
    _, firsts, slot = np.unique(
        users.astype(np.int64) << 32 | parts.titles, return_index=True, return_inverse=True
    )
    lacking = (
        list_size * lookup(taste, users[firsts], parts.titles[firsts]) / np.maximum(views[users[firsts]], 1)
    )
    bonus = (strength * views / (views + SURE_OF_TASTE))[:, None]

    merit, everyone = np.full((len(batch), width), -np.inf), np.arange(len(batch))
    merit.flat[cells] = scores[near]
    for _ in range(list_size):
        gain = np.bincount(cell, np.clip(lacking[slot], 0, size), merit.size).reshape(merit.shape)
        best = (merit + bonus * gain).argmax(axis=1)
        taken = cell == (everyone * width + best)[users]
        merit[everyone, best] = -np.inf
        lacking[slot[taken]] -= size[taken]
    is_chosen = np.zeros(len(ordered), np.float32)
    is_chosen[near] = np.isinf(merit.flat[cells])
    return ordered.best(is_chosen, len(ordered))


def discover(ordered: Pairs, merit: np.ndarray, list_size: int) -> np.ndarray:
    """Return an order of `ordered` in which a list's last place goes to the most `merit` from there down.

    >>> pairs = Pairs.of_lengths(np.array([5]), np.arange(5))
    >>> discover(pairs, merit=np.array([0, 9, 1, 2, 3]), list_size=3).tolist()
    [0, 1, 4, 2, 3]
    """
    is_settled = ordered.places < list_size - 1
    is_ahead = is_settled.copy()
    is_ahead[ordered.best(np.where(is_settled, np.nan, merit), 1)] = True
    return ordered.best(is_ahead.astype(np.float32), len(ordered))


def cap_genres(ordered: Pairs, genres: np.ndarray, cap: int) -> np.ndarray:
    """Return an order of `ordered` in which titles past `cap` of one genre follow all others.

    They are moved and not dropped, so a list stays full. A title with no genre (-1) is never moved.

    >>> pairs = Pairs.of_lengths(np.array([4]), np.arange(4))
    >>> cap_genres(pairs, genres=np.array([7, 7, 7, 2]), cap=2).tolist()
    [0, 1, 3, 2]
    """
    return cap_kinds(ordered, genres[ordered.titles], cap)


def cap_kinds(ordered: Pairs, kinds: np.ndarray, cap: int) -> np.ndarray:
    """The same, given each pair's kind."""
    keys = ordered.rows.astype(np.int64) << 32 | (kinds + 1)
    is_within = (earlier_alike(keys) < cap) | (kinds < 0)
    return ordered.best(is_within.astype(np.float32), len(ordered))
