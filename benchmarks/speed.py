"""Wall time and peak memory of whole commands."""

import csv
import sys
from datetime import date, timedelta
from pathlib import Path

from harness import COST, DAGSTER, RECSYS, REPORTED, Bench, Cost, Store, heading, row

# Each project's first run. The next day's follows on the same store.
TIMED = {"clicks": ["2017-10-10"], "movies": ["2013-07-03"], "streaming": ["2026-04-19"]}
NEXT_DAYS = {"movies": 5}  # where runs are short, and so noisy; otherwise one
REPEATS = 3  # of commands that take seconds


def speed(bench: Bench, cutoffs: dict[str, list[str]]) -> None:
    cached = "holds only cached embeddings" if bench.vector_cache else "has its catalogue to embed"
    note = (
        f"Whole commands, one at a time. An empty store {cached}. Runs that build are timed once; "
        f"the other rows are the median of {REPEATS}."
    )
    heading("Speed", note, "project", "work", *COST, "of the peer's time", "of its memory")
    for name, days in cutoffs.items():
        first = date.fromisoformat(days[0])
        store = bench.store(name)
        for later in range(NEXT_DAYS.get(name, 1) + 1):
            day, work = first + timedelta(days=later), "the next day" if later else "empty store"
            peer = (
                bench.run_peer("RecTools", name, day)[0]
                if "RecTools" in bench.peers and name in REPORTED
                else None
            )
            if peer:
                _row(name, f"the peer, {day}", peer)
            _row(name, f"`recsys run`, {day}, {work}", store.run(day), peer)
        _short_commands(bench, name, store, day)
        store.remove()

        store = bench.store(name)
        store.recsys("env")  # makes the Dagster instance that `recsys run` would use
        _row(name, f"`dagster asset materialize`, {first}, empty store", store.measure(*_materialize(first)))
        _row(name, "`dagster asset materialize`, nothing changed", _median(store, *_materialize(first)))
        store.remove()
        _through_the_ui(bench, name, first)


def first_embedding(bench: Bench, cutoffs: dict[str, list[str]]) -> None:
    heading(
        "First embedding", "Reading the sources and embedding every card, with no cache.", "project", *COST
    )
    for name, days in cutoffs.items():
        store = bench.fresh_store(bench.project(name), None)
        row(name, *store.embed(days[0]).cells())
        store.remove()


def _short_commands(bench: Bench, name: str, store: Store, day: date) -> None:
    sample = bench.work / "lists.csv"
    store.export(day, sample)
    with sample.open(encoding="utf-8-sig", newline="") as file:
        listed = next(csv.DictReader(file))
    commands = {
        "`recsys run`, nothing changed": ["run", "--cutoff", day],
        "`recsys check`": ["check"],
        "`recsys export recommendations`": [
            "export",
            "recommendations",
            "--to",
            bench.work / "lists.parquet",
        ],
        "`recsys show --user`": ["show", "--user", listed["user_id"]],
        "`recsys show --item`": ["show", "--item", listed["item_id"]],
        "`recsys --help`": ["--help"],
    }
    for work, arguments in commands.items():
        _row(name, work, _median(store, RECSYS, *arguments))
    loading = _median(store, sys.executable, "-c", "from recsys_dagster import defs")
    _row(name, "loading the definitions", loading)


def _through_the_ui(bench: Bench, name: str, first: date) -> None:
    store, second = bench.store(name), first + timedelta(days=1)
    launched = store.measure(sys.executable, Path(__file__).with_name("ui.py"), first, second, second)
    works = (f"{first}, empty store", f"{second}, the next day", "nothing changed")
    for work, seconds in zip(works, launched.output.split(), strict=True):
        row(name, f"the UI, {work}", f"{float(seconds):.2f}", *[""] * 4)
    store.remove()


def _materialize(day: date) -> list[object]:
    return [DAGSTER, "asset", "materialize", "-m", "recsys_dagster", "--select", "*", "--partition", day]


def _median(store: Store, *command: object) -> Cost:
    return sorted((store.measure(*command) for _ in range(REPEATS)), key=lambda cost: cost.wall)[REPEATS // 2]


def _row(name: str, work: str, cost: Cost, peer: Cost | None = None) -> None:
    shares = (f"{cost.wall / peer.wall:.2f}", f"{cost.megabytes / peer.megabytes:.2f}") if peer else ("", "")
    row(name, work, *cost.cells(), *shares)
