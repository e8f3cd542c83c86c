"""What concerns the list as a whole. Rights, seen titles and repeats never reach it: retrieval bars them."""

import numpy as np

from recsys_dagster.dataset.pairs import Pairs

SHORTEST_WITH_DISCOVERY = 5  # in a shorter list, the last place matters too much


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
    genre = genres[ordered.titles]
    keys = ordered.rows.astype(np.int64) << 32 | (genre + 1)
    by_genre = np.argsort(keys, kind="stable")
    earlier_alike = np.empty(len(ordered), np.int64)
    earlier_alike[by_genre] = np.arange(len(ordered)) - np.searchsorted(keys[by_genre], keys[by_genre])
    is_within = (earlier_alike < cap) | (genre < 0)
    return ordered.best(is_within.astype(np.float32), len(ordered))
