"""Every positive of the window, with how far it got: known, playable, retrieved, and each system's rank."""

from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np

from recsys_dagster.evaluation.list_health import SAMPLE
from recsys_dagster.packaged import query
from recsys_dagster.project import Project
from recsys_dagster.ranking.trained import TrainedRanker
from recsys_dagster.retrieval.candidates import CandidateTable
from recsys_dagster.retrieval.merge import NOT_FOUND
from recsys_dagster.retrieval.simple_orders import POPULARITIES, simple_lists
from recsys_dagster.statistics.ranking_metrics import UserMetrics, metrics_of_positives
from recsys_dagster.store import (
    Connection,
    fetch_value,
    identifier,
)
from recsys_dagster.store.batches import limit_cache

SAMPLED_LISTS = (
    "from system_lists semi join sampled_users using (user_code) where not starts_with(system, 'popularity_')"
)
NOT_LISTED = 0
PAIR = "(user_code::bigint << 32 | title_code)"


@dataclass(frozen=True)
class Positives:
    """Arrays with one entry per row of `outcomes`."""

    person: np.ndarray
    """Numbers the users from 0."""
    history_length: np.ndarray
    grade: np.ndarray
    is_repeat: np.ndarray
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
        user, grade = np.unique(self.person[chosen], return_inverse=True)[1], self.grade[chosen]
        return {
            system: metrics_of_positives(user, places[chosen], grade, k)
            for system, places in self.ranks.items()
            if with_scales or system not in POPULARITIES
        }

    def recall(self, found: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        """Return, for each user with a `chosen` positive, the share of those that were `found`."""
        wanted = np.bincount(self.person[chosen])
        return np.bincount(self.person[chosen], found[chosen])[wanted > 0] / wanted[wanted > 0]


def trace_positives(
    db: Connection, project: Project, cutoff: date, candidates: CandidateTable, ranker: TrainedRanker
) -> Positives:
    """Follow the positives. Leaves `positives` and the query SAMPLED_LISTS readable."""
    limit_cache(db, project.runtime, fetch_value(db, "select count(*) from history_rows"))
    instants = {
        "end": project.end_of(cutoff),
        "rested_by": project.end_of(cutoff - timedelta(days=project.ranking.rest_days)),
    }
    db.execute(f"create temp table positives as {query('evaluation/positives')}", instants)
    traits = db.execute("select * exclude (positive, user_code, title_code) from positives").fetchnumpy()

    route_ranks = ", ".join(
        f"{identifier(f'{name}_rank')} as {identifier(name)}" for name in candidates.routes
    )
    db.execute(f"""create temp table retrieved as select positive, user_code, title_code, {route_ranks}
                   from candidate_rows join positives using (user_code, title_code)""")
    found = db.execute("from retrieved").fetchnumpy()

    def spread(places: np.ndarray, values: np.ndarray) -> np.ndarray:
        everywhere = np.zeros(len(traits["person"]), values.dtype)
        everywhere[places] = values
        return everywhere

    ranked = {"served": "rank"} | ({"ranker": "ranker_rank"} if ranker.trained else {})
    _define_system_lists(db, project.list_size, ranked, candidates.simple_orders)
    db.execute(
        "insert into system_lists select * replace ('popularity' as system) from system_lists where system = ?",
        [ranker.best_popularity],
    )
    hits = "select positive, rank from system_lists join retrieved using (user_code, title_code) where system = ?"
    systems = [*ranked, "popularity", *candidates.simple_orders]
    return Positives(
        **traits,
        retrieved=spread(found["positive"], np.ones(len(found["positive"]), bool)),
        routes={name: spread(found["positive"], found[name] != NOT_FOUND) for name in candidates.routes},
        ranks={system: spread(*db.execute(hits, [system]).fetchnumpy().values()) for system in systems},
    )


def _define_system_lists(db: Connection, size: int, ranked: dict[str, str], orders: list[str]) -> None:
    """Keep of each system's lists only the hits, and whole lists for a sample of users.

    Every list is cut at `list_size`, so that no system gains at 10 from places that the served one lacks.
    """
    users = "select user_code from retrieved union select user_code from sampled_users"
    kept = f"(user_code in (from sampled_users) or {PAIR} in (select {PAIR} from retrieved))"
    db.execute(query("evaluation/kept_rows").format(sample=SAMPLE, users=users, kept=kept, size=size))
    for system, rank in ranked.items():
        db.execute(f"""insert into system_lists
                       select '{system}', user_code, title_code, {rank} from kept_rows where {rank} <= {size}""")
    for lists in simple_lists(db, orders, size, users):
        db.register("simple_list", lists)
        db.execute(
            f"insert into system_lists select system, user_code, title_code, rank from simple_list where {kept}"
        )
