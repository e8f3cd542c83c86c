"""Every user's list: their candidates in the ranker's order. It reads no label."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys_dagster.lists.rule_check import complaint, rule_breaks
from recsys_dagster.packaged import query
from recsys_dagster.profiles.model import feature_blocks, load_ranker, score
from recsys_dagster.profiles.readers import reader_batches, vectors_of
from recsys_dagster.sources.as_of import define_as_of
from recsys_dagster.statistics.ranking_metrics import ranks_by_score
from recsys_dagster.store import Build, Check
from recsys_dagster.store.item_columns import listed_columns


def write_recommendations(build: Build) -> None:
    db, project = build.db, build.project
    trees = load_ranker(build)
    items, item_vectors = vectors_of(db, "from item_embeddings semi join candidate_pairs using (item_id)")
    in_batch = "where user_code between $first and $last order by user_code"
    for batch in reader_batches(db):
        _, user_vectors = vectors_of(db, f"select vector from readers {in_batch}", batch)
        pairs = db.sql(f"from candidate_pairs {in_batch}, cosine_rank", params=batch).to_arrow_table()
        rows = pairs["user_code"].to_numpy() - batch["first"]
        places = pc.index_in(pairs["item_id"], items["item_id"]).to_numpy()
        cosine, interactions = pairs["cosine"].to_numpy(), project.labels.interactions
        scores = score(trees, feature_blocks(user_vectors[rows], item_vectors[places], cosine, interactions))
        ranks = ranks_by_score(rows, scores).astype(np.int32)
        db.register(
            "scored", pairs.append_column("score", pa.array(scores)).append_column("rank", pa.array(ranks))
        )
        build.append("ranked_pairs", db.sql(query("profiles/ranked_pairs")).to_arrow_table())

    define_as_of(db, project, build.cutoff)
    db.execute(query("profiles/lists").format(columns=listed_columns(project), list_size=project.list_size))
    build.figures(
        users=build.value("select count(distinct user_id) from recommendations"),
        distinct_items=build.value("select count(distinct item_id) from recommendations"),
    )


def _broken_rules(build: Build) -> str | None:
    lists = "(select user_id, item_id from ranked_pairs)"
    breaks = rule_breaks(build.db, build.project, build.cutoff, build.project.end_of(build.cutoff), lists)
    return complaint(breaks)


RULES_HOLD = Check(
    "rules_hold", "Every listed item is eligible for its user, by a second reading.", _broken_rules
)
