"""Every positive of the window, with how far it got: known, playable, retrieved, and each system's rank."""

from dataclasses import dataclass

import numpy as np

from recsys_dagster.evaluation.list_health import SAMPLE
from recsys_dagster.packaged import query
from recsys_dagster.ranking.simple_orders import POPULARITIES, simple_lists
from recsys_dagster.retrieval.merge import NOT_FOUND
from recsys_dagster.statistics.ranking_metrics import UserMetrics, metrics_of_hits
from recsys_dagster.store import Build, identifier
from recsys_dagster.store.batches import limit_cache

NOT_LISTED = 0
PAIR = "(user_code::bigint << 32 | title_code)"


@dataclass(frozen=True)
class Positives:
    """Arrays with one entry per row of `outcomes`."""

    person: np.ndarray
    """Numbers the users from 0."""
    history_length: np.ndarray
    age_days: np.ndarray
    """The title's age at the cutoff; negative if it was yet to be available or viewed."""
    catalogued: np.ndarray
    playable: np.ndarray
    retrieved: np.ndarray
    routes: dict[str, np.ndarray]
    """Whether each route found it."""
    ranks: dict[str, np.ndarray]
    """Its place in each system's list, or NOT_LISTED."""

    def score(self, chosen: np.ndarray, k: int, with_scales: bool = True) -> dict[str, UserMetrics]:
        """Score every system as if the `chosen` positives were the only ones."""
        _, user, wanted = np.unique(self.person[chosen], return_inverse=True, return_counts=True)
        ranks = {
            system: places[chosen]
            for system, places in self.ranks.items()
            if with_scales or system not in POPULARITIES
        }
        return {
            system: metrics_of_hits(user[places != NOT_LISTED], places[places != NOT_LISTED], wanted, k)
            for system, places in ranks.items()
        }

    def recall(self, found: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        """Return, for each user with a `chosen` positive, the share of those that were `found`."""
        wanted = np.bincount(self.person[chosen])
        return np.bincount(self.person[chosen], found[chosen])[wanted > 0] / wanted[wanted > 0]


def trace_positives(build: Build, best_popularity: str, has_ranker: bool) -> Positives:
    """Follow the positives. Leaves `positives`, `sampled_users` and `system_lists` readable in SQL."""
    db, retrieval = build.db, build.inputs["candidates"].about.facts
    limit_cache(build)
    end = build.project.end_of(build.cutoff)
    db.execute(f"create temp table positives as {query('evaluation/positives')}", {"end": end})
    traits = db.execute("select * exclude (positive, user_code, title_code) from positives").fetchnumpy()

    route_ranks = ", ".join(
        f"{identifier(f'{name}_rank')} as {identifier(name)}" for name in retrieval["routes"]
    )
    db.execute(f"""create temp table retrieved as select positive, user_code, title_code, {route_ranks}
                   from candidate_rows join positives using (user_code, title_code)""")
    found = db.execute("from retrieved").fetchnumpy()

    def spread(places: np.ndarray, values: np.ndarray) -> np.ndarray:
        everywhere = np.zeros(len(traits["person"]), values.dtype)
        everywhere[places] = values
        return everywhere

    ranked = {"served": "rank"} | ({"ranker": "ranker_rank"} if has_ranker else {})
    _define_system_lists(build, ranked, retrieval["simple_orders"])
    db.execute(
        "insert into system_lists select * replace ('popularity' as system) from system_lists where system = ?",
        [best_popularity],
    )
    hits = "select positive, rank from system_lists join retrieved using (user_code, title_code) where system = ?"
    systems = [*ranked, "popularity", *retrieval["simple_orders"]]
    return Positives(
        **traits,
        retrieved=spread(found["positive"], np.ones(len(found["positive"]), bool)),
        routes={name: spread(found["positive"], found[name] != NOT_FOUND) for name in retrieval["routes"]},
        ranks={system: spread(*db.execute(hits, [system]).fetchnumpy().values()) for system in systems},
    )


def _define_system_lists(build: Build, ranked: dict[str, str], orders: list[str]) -> None:
    """Keep of each system's lists only the hits, and whole lists for a sample of users.

    Every list is cut at `list_size`, so that no system gains at 10 from places that the served one lacks.
    """
    db, size = build.db, build.project.list_size
    db.execute(f"""
        create temp table sampled_users as
        select user_code from listed_users where user_id is not null order by user_hash, user_code limit {SAMPLE};
        create temp table system_lists (system text, user_code integer, title_code integer, rank integer)""")
    users = "select user_code from retrieved union select user_code from sampled_users"
    kept = f"""(user_code in (from sampled_users) or {PAIR} in (select {PAIR} from retrieved))"""
    db.execute(f"""
        create temp table kept_rows as
        select user_code, title_code, rank, ranker_rank from ranked_rows semi join ({users}) using (user_code)
        where least(rank, ranker_rank) <= {size} and {kept}""")
    for system, rank in ranked.items():
        db.execute(f"""insert into system_lists
                       select '{system}', user_code, title_code, {rank} from kept_rows where {rank} <= {size}""")
    for lists in simple_lists(db, orders, size, users):
        db.register("simple_list", lists)
        db.execute(
            f"insert into system_lists select system, user_code, title_code, rank from simple_list where {kept}"
        )
