"""Orders that need no training, on the same candidates: the ranker's baselines and its fallback."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence

import numpy as np
import pyarrow as pa

from recsys_dagster.content.vectors import as_matrix
from recsys_dagster.dataset.pairs import Pairs
from recsys_dagster.dataset.titles import TEXT, Titles
from recsys_dagster.dataset.viewing import SCALES
from recsys_dagster.retrieval.merge import NOT_FOUND, Candidates
from recsys_dagster.retrieval.routes.over_models import FAVOURITES
from recsys_dagster.store import Connection, identifier
from recsys_dagster.store.batches import as_arrays

COSINE, OWN_FAVOURITES = "cosine", "own_favourites"
BY_SCORE = {COSINE: TEXT, OWN_FAVOURITES: FAVOURITES}
"""The orders that follow a route's score."""
POPULARITIES = {f"popularity_{scale}": scale for scale in SCALES}
FIRST_GUESS = "popularity_h/4"  # until a closed window says which order is best
USERS_AT_ONCE = 4000


def order_names(routes: Sequence[str]) -> list[str]:
    return [*POPULARITIES, *(order for order, route in BY_SCORE.items() if route in routes)]


def opinion(order: str, candidates: Candidates) -> np.ndarray | None:
    """Return what `order_scores` needs of a route. An order that is named after one follows its proposals."""
    if order not in candidates.ranks:
        return candidates.scores.get(BY_SCORE.get(order, ""))
    ranks = candidates.ranks[order].astype(np.float32)
    return 1 / np.where(ranks == NOT_FOUND, np.nan, ranks)


def best_order(windows: Iterable[Mapping[str, float]], among: Container[str] | None = None) -> str:
    """Return the order with the most NDCG summed over some closed windows."""
    totals: Counter[str] = Counter()
    for window in windows:
        totals.update(
            {order: ndcg for order, ndcg in window.items() if ndcg and (not among or order in among)}
        )
    return max(totals, key=lambda order: (totals[order], order), default=FIRST_GUESS)


def popularity_scores(titles: Titles) -> dict[str, np.ndarray]:
    return {order: titles.viewing.score(scale) for order, scale in POPULARITIES.items()}


def order_scores(
    order: str,
    titles: np.ndarray,
    popularity: Mapping[str, np.ndarray],
    region_lift: np.ndarray,
    opinions: np.ndarray | None,
) -> np.ndarray:
    """Score candidates. Where a route has no opinion, as of a new user, popularity orders them, below the rest."""
    if order in POPULARITIES:
        return popularity[order][titles] * np.exp(region_lift)
    assert opinions is not None
    return np.where(
        np.isnan(opinions), -2 - 1 / (1 + popularity["popularity_h"][titles] * np.exp(region_lift)), opinions
    )


def simple_lists(db: Connection, orders: Sequence[str], depth: int, users: str) -> Iterator[pa.Table]:
    """Yield the top `depth` of each order, for the `user_code`s that the query `users` gives.

    `candidates` is attached to `db`. Each table holds one order's lists for some of the users.
    """
    popularity = db.execute(f"select {', '.join(map(identifier, POPULARITIES))} from titles").fetchnumpy()
    wanted_users = f"""select user_code, region_code from candidate_users semi join ({users}) using (user_code)
                       order by all"""
    codes, regions = db.execute(wanted_users).fetchnumpy().values()
    lifts = as_matrix(db.sql("select region_lift from titles").to_arrow_table()[0])
    opinions = {order: f"{route}_score" for order, route in BY_SCORE.items() if order in orders}
    columns = ", ".join(["user_code, title_code, item_code", *opinions.values()])
    for start in range(0, len(codes), USERS_AT_ONCE):
        wanted = codes[start : start + USERS_AT_ONCE]
        span = f"select {columns} from candidate_rows where user_code between {wanted[0]} and {wanted[-1]}"
        rows = db.sql(span).to_arrow_table()
        rows = as_arrays(rows.filter(np.isin(rows["user_code"].to_numpy(), wanted, kind="table")))
        pairs = Pairs.of_rows(rows, wanted)
        lift = lifts[pairs.titles, pairs.spread(regions[start : start + USERS_AT_ONCE])]
        for order in orders:
            scores = order_scores(order, pairs.titles, popularity, lift, rows.get(opinions.get(order, "")))
            best = pairs.best(scores, depth)
            yield pa.table(
                {
                    "system": pa.repeat(order, len(best)),
                    **{name: rows[name][best] for name in ("user_code", "title_code", "item_code")},
                    "rank": (pairs.take(best).places + 1).astype(np.int32),
                    "score": scores[best],
                }
            )
