"""The other features at their usual size and at ten times it."""

import json
import re
import tomllib

from harness import COST, RECSYS, Bench, Cost, Store, heading, measure, row

WAREHOUSE = {"--users": 1200, "--titles": 500, "--views": 40_000}  # about the size of `streaming`
NEWS_CUTOFF = "2022-03-31"
NOTE = (
    "`warehouse` is simulated, with weekly dumps, rights and impressions, and has ten times the users, titles "
    "and views. `news` has ten times the profiles, and the local judge. Every store starts with no cache."
)


def growth(bench: Bench) -> None:
    heading("Ten times the size", NOTE, "project", "size", "work", *COST)
    for times in (1, 10):
        _warehouse(bench, times)
    for times in (1, 10):
        _news(bench, times)


def _warehouse(bench: Bench, times: int) -> None:
    folder = bench.work / f"warehouse-{times}"
    options = [word for option, usual in WAREHOUSE.items() for word in (option, usual * times)]
    cutoff = measure(RECSYS, "simulate", folder, *options).output.split()[-1]
    store = bench.fresh_store(folder / "project.toml", None)
    _print("warehouse", times, {"first embedding": store.embed(cutoff)} | _commands(bench, store, cutoff))
    store.remove()


def _news(bench: Bench, times: int) -> None:
    original, project = bench.project("news"), bench.work / f"news-{times}.toml"
    text = original.read_text(encoding="utf-8")
    settings = tomllib.loads(text)
    articles, profiles = settings["items"]["path"], settings["users"]["generate"]
    text = text.replace(json.dumps(articles), json.dumps(str(original.parent / articles)))
    project.write_text(
        re.sub(r"(?m)^generate = .*", f"generate = {profiles * times}", text), encoding="utf-8"
    )
    store = bench.fresh_store(project, None)
    _print("news", times, _commands(bench, store, NEWS_CUTOFF))
    store.remove()


def _commands(bench: Bench, store: Store, cutoff: str) -> dict[str, Cost]:
    return {
        "`recsys run`": store.run(cutoff),
        "`recsys check`": store.recsys("check"),
        "`recsys export recommendations`": store.export(cutoff, bench.work / "lists.parquet"),
    }


def _print(name: str, times: int, costs: dict[str, Cost]) -> None:
    for work, cost in costs.items():
        row(name, f"{times}x", work, *cost.cells())
