"""How well a title's neighbours foresee a user's next view, given their last before the cutoff.

    python benchmarks/neighbours.py PROJECT.toml HOME CUTOFF...

The rivals are the nearest cards by cosine, and the titles that share most viewers. Each gives 20 titles that
may be listed. Nobody's seen titles are taken out of any of them.
"""

import sys
from datetime import date, timedelta

import numpy as np
import pyarrow as pa
from harness import heading, row

from recsys_dagster.dataset.timeline import Known, Timeline
from recsys_dagster.orchestration.launch import run_cutoff
from recsys_dagster.retrieval.nearest import top_k
from recsys_dagster.statistics.intervals import paired_interval
from recsys_dagster.store.reading import open_cutoff
from recsys_dagster.workspace import open_workspace

COUNT = 20
DISCOUNTS = 1 / np.log2(np.arange(10) + 2)
NEXT_VIEWS = """
    select title_code, list(coalesce(next_code, -2) order by began, hash(item_id)) as wanted
    from lasts
    join (
        select user_id, item_id, min(viewed_at) as began from views_file.views where known_on <= $end
        group by all having min(known_on) > $cutoff
    ) using (user_id)
    left join (select series as item_id, title_code as next_code from neighbour_titles) using (item_id)
    group by user_id, title_code"""


def scores(workspace, cutoff):
    """Return, for each system, users by three figures."""
    project, store = workspace.project, workspace.store
    run_cutoff(workspace, cutoff, up_to=["similar_items"])
    assets = [name for name in store.assets(cutoff) if name in (*Known._fields, "similar_items")]
    db, _ = open_cutoff(project, store, cutoff, assets)
    dataset = Timeline(db, project, cutoff).dataset()
    users, titles = dataset.users, dataset.titles
    viewers = np.flatnonzero(users.lengths)
    lasts = {"user_id": users.id_column.take(viewers), "title_code": users.titles[users.starts[viewers]]}
    db.register("lasts", pa.table(lasts))
    window = {"cutoff": cutoff, "end": cutoff + timedelta(days=project.horizon_days)}
    cases = db.execute(NEXT_VIEWS, window).fetchall()

    ours = np.full((len(titles), COUNT), -1)
    stored = db.execute(f"from neighbour_rows where rank <= {COUNT}").fetchnumpy()
    ours[stored["title_code"], stored["rank"] - 1] = stored["similar_code"]
    seen, vectors = dataset.batch(users.codes).seen.astype(np.float32), titles.spaces["text"]
    by_title = seen.T.tocsr()

    def nearest(likeness):
        found, asked = np.full_like(ours, -1), np.unique([last for last, _ in cases])
        for codes in np.array_split(asked, len(asked) // 500 + 1):
            values = np.where(titles.offers.listable, likeness(codes), -np.inf).astype(np.float32)
            values[np.arange(len(codes)), codes] = -np.inf
            found[codes] = top_k(values, COUNT)[0]
        return found

    def figures(found, wanted):
        ndcg = DISCOUNTS @ np.isin(found[:10], wanted) / DISCOUNTS[: len(wanted)].sum()
        return wanted[0] in found, np.isin(wanted, found).mean(), ndcg

    systems = {
        "`similar_items`": ours,
        "text cosine": nearest(lambda codes: vectors[codes] @ vectors.T),
        "co-counts": nearest(lambda codes: (by_title[codes] @ seen).toarray()),
    }
    return {
        name: np.array([figures(found[last], wanted) for last, wanted in cases])
        for name, found in systems.items()
    }


def main(project_file, home, *cutoffs):
    workspace = open_workspace(project_file, home)
    rounds = [scores(workspace, date.fromisoformat(cutoff)) for cutoff in cutoffs]
    pooled = {name: np.concatenate([one[name] for one in rounds]) for name in rounds[0]}
    ours = pooled["`similar_items`"]
    note = f"{len(ours):,} users and cutoffs. In brackets, the 95% interval of our lead."
    heading(workspace.project.name, note, "system", "next view in 20", "window's views in 20", "NDCG@10")
    for name, theirs in pooled.items():
        leads = [paired_interval(*pair) for pair in zip(ours.T, theirs.T, strict=True)]
        intervals = [f" ({lead.low:+.3f} to {lead.high:+.3f})" * (theirs is not ours) for lead in leads]
        row(name, *(f"{mean:.3f}{more}" for mean, more in zip(theirs.mean(axis=0), intervals, strict=True)))


if __name__ == "__main__":
    main(*sys.argv[1:])
