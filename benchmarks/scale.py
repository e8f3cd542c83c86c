"""A simulated service at a size and at a tenth of its users and views, with embeddings cached."""

import json
import re
import shutil
import sys
from datetime import date, timedelta
from pathlib import Path

from harness import CACHE, COST, RECSYS, Bench, heading, measure, row


def scale(
    bench: Bench, shape: str, users: int, titles: int, views: int, model: str, layers: int | None
) -> None:
    used = f"the first {layers} layer(s) of `{model}`" if layers is not None else f"`{model}`"
    note = f"Simulated data ({shape}), {titles:,} titles. The vectors are from {used}, cached before the run."
    heading("Scale", note, "users", "views, roughly", "work", *COST)
    if layers is not None:
        folder = bench.work / "shallow-model"
        measure(sys.executable, Path(__file__).with_name("embedding.py"), "shorten", model, layers, folder)
        model = str(folder)

    cache, walls = bench.vector_cache, []
    for divisor in (10, 1):
        folder, size = bench.work / f"simulated-{divisor}", (users // divisor, views // divisor)
        options = ["--shape", shape, "--titles", titles, "--users", size[0], "--views", size[1]]
        cutoff = measure(RECSYS, "simulate", folder, *options).output.split()[-1]
        project, cells = folder / "project.toml", [f"{count:,}" for count in size]
        text = project.read_text(encoding="utf-8")
        project.write_text(
            text.replace(re.findall("(?m)^model = .*", text)[0], f"model = {json.dumps(model)}")
        )

        warming = bench.fresh_store(project, cache)
        warming.embed(cutoff)
        cache = shutil.move(warming.home / CACHE, bench.work / f"vectors-{divisor}")
        warming.remove()

        store = bench.fresh_store(project, cache)
        cost = store.run(date.fromisoformat(cutoff) - timedelta(days=1))
        disk = sum(file.stat().st_size for file in store.home.rglob("*") if file.is_file())
        row(*cells, f"`recsys run`, empty store ({disk / 1e9:.2f} GB written)", *cost.cells())
        cost = store.run(cutoff)
        walls.append(cost.wall)
        row(*cells, "`recsys run`, the next day", *cost.cells())
        for asset, seconds in re.findall(r"(?m)(\w+) +[\d,]+ rows +([\d.]+) s$", cost.progress):
            row(*cells, f"of which `{asset}`", seconds, "", "")
        row(*cells, "`recsys run`, nothing changed", *store.run(cutoff).cells())
        row(*cells, "`recsys check`", *store.recsys("check").cells())
        row(
            *cells, "`recsys export recommendations`", *store.export(cutoff, folder / "lists.parquet").cells()
        )
        user = store.recsys("sql", "select user_id from recommendations limit 1").output.split()[-1]
        row(*cells, "`recsys show --user`", *store.recsys("show", "--user", user).cells())
        store.remove()
        shutil.rmtree(folder)
    print(f"\nTen times the users and views take {walls[1] / walls[0]:.1f} times as long.")
