"""Measure the lists and the daily job, and print Markdown tables.

    python benchmarks/run.py DATA [PART]... --peer 'PYTHON peer_rectools.py' --ease peer_ease.py --scorer score.py

DATA holds a folder with a project.toml for each project. The parts are quality, speed, embedding, growth,
scale and dask; by default, all.
"""

import os
import platform
import shlex
import sys
import tempfile
from pathlib import Path

import click
from growth import growth
from harness import REPORTED, Bench, measure
from quality import quality
from scale import scale
from speed import TIMED, first_embedding, speed

PARTS = ("quality", "speed", "embedding", "growth", "scale", "dask")
FOLDER = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)


@click.command(help=__doc__, context_settings={"show_default": True})
@click.argument("data", type=FOLDER)
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--peer", default="", help="The RecTools peer: a command that takes PROJECT CUTOFF OUT.")
@click.option("--ease", type=click.Path(exists=True), help="peer_ease.py, the other opponent of quality.")
@click.option("--scorer", type=click.Path(exists=True, path_type=Path), help="score.py, which quality needs.")
@click.option(
    "--project",
    "projects",
    multiple=True,
    metavar="NAME[:CUTOFF,...]",
    help="Only these projects, at these cutoffs. Parts other than quality take the first.",
)
@click.option("--vector-cache", type=FOLDER, help="A store's derived/vector_cache, to seed each fresh store.")
@click.option(
    "--shape", type=click.Choice(["event-log", "warehouse"]), default="event-log", help="For scale."
)
@click.option("--users", default=1_000_000, help="For scale.")
@click.option("--titles", default=50_000, help="For scale.")
@click.option("--views", default=30_000_000, help="For scale.")
@click.option("--model", default="sentence-transformers/all-MiniLM-L6-v2", help="For scale.")
@click.option(
    "--layers", type=click.IntRange(min=0), help="For scale: embed with only the model's first layers."
)
def main(data, parts, peer, ease, scorer, projects, vector_cache, **size):
    parts = parts or PARTS
    if "quality" in parts and not scorer:
        raise click.UsageError("quality needs --scorer.")

    def cutoffs(defaults: dict[str, list[str]]) -> dict[str, list[str]]:
        known = REPORTED | TIMED | defaults
        chosen = dict(project.partition(":")[::2] for project in projects)
        if bare := [name for name, days in chosen.items() if not days and name not in known]:
            raise click.UsageError(f"Give a cutoff, as in --project {bare[0]}:2024-06-30.")
        return {name: days.split(",") if days else known[name] for name, days in chosen.items()} or defaults

    print(
        f"{os.cpu_count()} cores, {platform.machine()}, {platform.system()}, Python {platform.python_version()}."
    )
    with tempfile.TemporaryDirectory(prefix="recsys-benchmark-") as work:
        peers = {"EASE": [sys.executable, ease] if ease else [], "RecTools": shlex.split(peer)}
        bench = Bench(data, Path(work), {name: words for name, words in peers.items() if words}, vector_cache)
        if "quality" in parts:
            quality(bench, scorer, cutoffs(REPORTED))
        if "speed" in parts:
            speed(bench, cutoffs(TIMED))
        if "embedding" in parts:
            first_embedding(bench, cutoffs({name: TIMED[name] for name in ("movies", "streaming")}))
        if "growth" in parts:
            growth(bench)
        if "scale" in parts:
            scale(bench, **size)
        if "dask" in parts:
            script = Path(__file__).with_name("dask_cluster.py")
            for name, days in cutoffs({"clicks": TIMED["clicks"]}).items():
                print(measure(sys.executable, script, bench.project(name), days[0]).output)


if __name__ == "__main__":
    main()
