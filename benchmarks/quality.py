"""The served lists beside the peers' and popularity's, by an independent scorer."""

import json
import sys
from pathlib import Path
from statistics import fmean, geometric_mean

from harness import Bench, Store, heading, measure, row

NOTE = (
    "NDCG@10 by the scorer. Popularity has the half-life that turns out best at each cutoff. The last two columns "
    "are for users with one or two views, from the product's own metrics and its own choice of half-life."
)
SHORT = ("served", "popularity")


def quality(bench: Bench, scorer: Path, cutoffs: dict[str, list[str]]) -> None:
    systems = ["served", *bench.peers, "popularity"]
    short = (f"{system}, short history" for system in SHORT)
    heading("Quality", NOTE, "project", "cutoff", "users", "items served", *systems, *short)
    leads, tunings = [], []
    for name, days in cutoffs.items():
        store = bench.store(name)
        figures = [_one_cutoff(bench, store, scorer, name, day) for day in days]
        means = [fmean(column) for column in zip(*figures, strict=True)]
        row(f"**{name}**", "mean", "", "", *(f"**{mean:.4f}**" for mean in means))
        leads.append(means[0] / max(means[1 : len(systems)]))
        tunings.append(f"{name}, {days[-1]}:\n{store.recsys('sql', 'from tuning').output}")
        store.remove()
    print(f"\nThe geometric mean of served over its best opponent is {geometric_mean(leads):.3f}.\n")
    print(*tunings, sep="\n")


def _one_cutoff(bench: Bench, store: Store, scorer: Path, name: str, day: str) -> list[float]:
    served = bench.work / "served.parquet"
    store.run(day)
    store.export(day, served)
    lists = [served, *(bench.run_peer(peer, name, day)[1] for peer in bench.peers)]
    result = json.loads(measure(sys.executable, scorer, store.project, day, *lists).output)
    scored = list(result["lists"].values())
    if scored[0]["already_seen"]:
        sys.exit(f"The lists of {name} at {day} hold items that their users had seen.")
    figures = [*(system["ndcg@10"] for system in scored), max(result["popularity_ndcg@10"].values())]
    figures += [_short_history_ndcg(store, day, system) for system in SHORT]
    row(
        name,
        day,
        f"{result['users_scored']:,}",
        f"{scored[0]['items_listed']:,}",
        *(f"{one:.4f}" for one in figures),
    )
    return figures


def _short_history_ndcg(store: Store, day: str, system: str) -> float:
    sql = f"""select coalesce(max(value), 'nan') from metrics
              where system = '{system}' and metric = 'ndcg@10' and positives = 'all' and slice = 'history:1 to 2'"""
    return float(store.recsys("sql", "--cutoff", day, sql).output.split()[-1])
