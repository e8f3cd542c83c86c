"""A log with grades or repeats, turned into what each user likes, has left, dislikes and may get again."""

from dataclasses import dataclass, replace

import numpy as np

from recsys_dagster.dataset.users import Users
from recsys_dagster.sources.grades import DISLIKED, LEFT


@dataclass(frozen=True)
class Standings:
    """Some rows of `history_rows`, grouped by user and title."""

    rows: np.ndarray
    """The rows of each group in turn, in the order that they had."""
    starts: np.ndarray
    grades: np.ndarray
    """Per group: its highest grade, unless its last word is a dislike."""

    @classmethod
    def of(
        cls, users: np.ndarray, titles: np.ndarray, grades: np.ndarray, last_words: np.ndarray
    ) -> Standings:
        """User 0 loved title 7 and then disliked it. User 1 disliked it, and then viewed it after all.

        >>> rows = dict(users=[0, 0, 1, 1], titles=[7, 7, 7, 7], grades=[0, 3, 1, 0], last_words=[5, 2, 4, 3])
        >>> Standings.of(**{name: np.array(values) for name, values in rows.items()}).grades.tolist()
        [-1, 1]
        """
        keys = users.astype(np.int64) << 32 | titles
        rows = np.argsort(keys, kind="stable").astype(np.int32)
        keys, is_first = keys[rows], np.ones(len(rows), bool)
        is_first[1:] = keys[1:] != keys[:-1]
        starts = np.flatnonzero(is_first)
        is_disliked = np.maximum.reduceat(last_words[rows], starts) & 1
        highest = np.maximum.reduceat(grades[rows], starts)
        return cls(rows, starts, np.where(is_disliked, np.int8(DISLIKED), highest))

    @property
    def first_rows(self) -> np.ndarray:
        return self.rows[self.starts]


def sort_out(plays: Users, last_words: np.ndarray, has_rested: np.ndarray | None) -> Users:
    """Return users with each title once, from users whose histories have a row for every day and item.

    With repeats, `has_rested` says which of those rows are old enough for their title to be listed again.
    """
    owners, count = np.repeat(plays.codes, plays.lengths), len(plays.titles)
    standings = Standings.of(owners, plays.titles, plays.grades, last_words)
    rows, starts, grades = standings.rows, standings.starts, standings.grades
    is_view = plays.grades[rows] > LEFT
    oldest = np.maximum.reduceat(np.where(is_view, rows, 0), starts)
    newest = np.minimum.reduceat(np.where(is_view, rows, count), starts)
    # Each title is dated by its first view or, where it can be viewed again, by its last.
    dating = np.where(grades > LEFT, oldest if has_rested is None else newest, standings.first_rows)
    group_at = np.full(count, -1, np.int32)
    group_at[dating] = np.arange(len(starts), dtype=np.int32)

    def histories(chosen: np.ndarray, **per_view: np.ndarray) -> Users:
        bounds = np.searchsorted(chosen, plays.starts)
        views = (plays.titles[chosen], plays.ages[chosen], plays.devices[chosen])
        return Users(plays.traits, bounds, *views, plays.id_column, per_view)

    def titles_where(is_chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the row that dates each of these groups, and the group, in the order of a history."""
        chosen = np.sort(dating[is_chosen])
        return chosen, group_at[chosen]

    liked, groups = titles_where(grades > LEFT)
    users = histories(liked, grade=grades[groups])
    others = {"disliked": histories(titles_where(grades < LEFT)[0])}
    if (grades <= LEFT).any():
        started, their_groups = titles_where(np.ones(len(grades), bool))
        others["started"] = histories(started, grade=grades[their_groups])
    if has_rested is not None:
        users.per_view |= {
            "count": np.add.reduceat(is_view, starts, dtype=np.int32)[groups],
            "first_age": plays.ages[oldest[groups]],
            "may_repeat": has_rested[liked],
        }
        counted = np.sort(rows[is_view & np.repeat(grades > LEFT, np.diff(starts, append=count))])
        others["plays"] = histories(counted, grade=plays.grades[counted])
    return replace(users, others=others)
