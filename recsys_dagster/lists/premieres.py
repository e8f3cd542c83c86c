"""Rank, apart from a cutoff's own lists, the titles that arrive while those are being published."""

from dataclasses import replace
from itertools import chain

import numpy as np
import pyarrow as pa
from threadpoolctl import threadpool_limits

from recsys_dagster.dataset.timeline import Dataset, Timeline
from recsys_dagster.dataset.titles import NOT_OFFERED
from recsys_dagster.lists.making import ListMaker
from recsys_dagster.packaged import query
from recsys_dagster.parallel import map_batches
from recsys_dagster.ranking.trained import TrainedRanker
from recsys_dagster.retrieval.routes import routes_of
from recsys_dagster.sources.as_of import premieres_until
from recsys_dagster.store.batches import append_all

COLUMNS = "user_id, audience, series, rank, score, reason, reason_kind, reason_series, reason_item_id, reason_shared"


def write_premieres(timeline: Timeline, today: Dataset, ranker: TrainedRanker) -> None:
    """Write `premieres` and `premiere_features`, unless there are none."""
    db, project = timeline.db, timeline.project
    if not (dataset := _of_premieres(timeline, today)):
        return
    routes = routes_of(project, ranker.tuned)
    with threadpool_limits(1, "blas"):
        for route in routes:
            route.fit(dataset, audience_size=0)
    maker = replace(
        ListMaker.of(db, project, dataset, routes, ranker),
        discovery=0,
        genre_lean=0,
        kept_ranks=project.list_size,
    )
    for name, rows in maker.code_tables().items():
        db.register(f"premiere_{name}", rows)
    lists = query("lists/ranked_lists").format(
        rows="premiere_rows", codes="premiere", audience="if(user_id is null, audience, null)"
    )
    features = query("lists/features").format(rows="premiere_values", codes="premiere")

    def in_words(tables: dict[str, pa.Table]) -> dict[str, pa.Table]:
        db.register("premiere_rows", tables["ranked_rows"])
        db.register("premiere_values", tables["listed_feature_rows"])
        return {
            "premieres": db.sql(f"select {COLUMNS} from ({lists})").to_arrow_table(),
            "premiere_features": db.sql(features).to_arrow_table(),
        }

    named = (codes[codes < len(dataset.users) - 1] for codes in dataset.batches())
    everyone = chain([dataset.newcomers()], map(dataset.users.take, filter(len, named)))
    append_all(db, map(in_words, map_batches(maker.from_scratch, everyone, project.runtime)))


def _of_premieres(timeline: Timeline, today: Dataset) -> Dataset | None:
    """Return a dataset that offers each audience only the titles that it cannot play yet."""
    until = premieres_until(timeline.project, today.cutoff)
    if not timeline.announces(until):
        return None
    dataset = timeline.dataset(arrived_by=until)
    offers, (audiences, arrived) = dataset.titles.offers, np.nonzero(today.titles.offers.allowed)
    codes = dataset.titles.codes_of_series(today.titles.rows["series"])[arrived]
    offers.items[audiences[codes >= 0], codes[codes >= 0]] = NOT_OFFERED
    dataset.titles.offers = replace(offers)
    return dataset if dataset.titles.offers.listable.any() else None
