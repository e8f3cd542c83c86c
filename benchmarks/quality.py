"""The served lists beside the peer's and popularity's, by an independent scorer."""

import json
import sys
from pathlib import Path
from statistics import fmean

from harness import Bench, heading, measure, row

NOTE = (
    "NDCG@10 by the scorer, with its standard error, and the distinct items in all lists. Popularity has "
    "the half-life that turns out best over the project's cutoffs."
)


def quality(bench: Bench, scorer: Path, cutoffs: dict[str, list[str]]) -> None:
    systems = ["served", "peer"] if bench.peer else ["served"]
    items = (f"{system} items" for system in systems)
    heading("Quality", NOTE, "project", "cutoff", "users scored", *systems, "best popularity", *items)
    for name, days in cutoffs.items():
        store, scored = bench.store(name), []
        for day in days:
            lists = [bench.work / "served.parquet"]
            store.run(day)
            store.export(day, lists[0])
            if bench.peer:
                lists.append(bench.run_peer(name, day)[1])
            scored.append(json.loads(measure(sys.executable, scorer, store.project, day, *lists).output))
        store.remove()
        _print_project(name, days, scored)


def _print_project(name: str, days: list[str], scored: list[dict]) -> None:
    popularity = [result["popularity_ndcg@10"] for result in scored]
    best = max(popularity[0], key=lambda scale: sum(scales[scale] for scales in popularity))
    lists = [list(result["lists"].values()) for result in scored]
    for day, result, systems, scales in zip(days, scored, lists, popularity, strict=True):
        if systems[0]["already_seen"]:
            sys.exit(f"The lists of {name} at {day} hold items that their users had seen.")
        row(
            name,
            day,
            f"{result['users_scored']:,}",
            *(f"{system['ndcg@10']:.4f} ± {system['ndcg_se']:.4f}" for system in systems),
            f"{scales[best]:.4f}",
            *(f"{system['items_listed']:,}" for system in systems),
        )
    by_system = list(zip(*lists, strict=True))
    row(
        f"**{name}**",
        "mean",
        "",
        *(f"**{fmean(day['ndcg@10'] for day in system):.4f}**" for system in by_system),
        f"**{fmean(scales[best] for scales in popularity):.4f}** ({best})",
        *(f"{fmean(day['items_listed'] for day in system):,.0f}" for system in by_system),
    )
