"""The next day's run with a page of six shelves, against the single list, on a simulated service.

python benchmarks/page.py USERS TITLES VIEWS

The catalogue's text is left out, to spare the embedding. That makes the list cheaper, and so the ratio higher.
"""

import re
import shutil
import sys
import tempfile
from datetime import date, timedelta
from pathlib import Path

from harness import COST, RECSYS, Store, heading, measure, row

PUBLISH = '\n[publish]\npath = "out"\n'
SHELVES = """
[[shelves]]
name = "top"
kind = "for_you"

[[shelves]]
name = "documentaries"
kind = "for_you"
where = "genre = 'Documentary'"
""" + "".join(
    f'\n[[shelves]]\nname = "{kind}"\nkind = "{kind}"\n'
    for kind in ("because_you_viewed", "genre", "popular", "new")
)


def main(users: str, titles: str, views: str) -> None:
    note = f"Simulated: {int(users):,} users, {int(titles):,} titles, about {int(views):,} views."
    heading("A page against a list", note, "run", *COST, "CPU ratio", "memory ratio")
    with tempfile.TemporaryDirectory() as work:
        first, sizes = Path(work, "first"), ["--users", users, "--titles", titles, "--views", views]
        cutoff = date.fromisoformat(
            measure(RECSYS, "simulate", first, "--shape", "event-log", *sizes).output.split()[-1]
        )
        text = re.sub(r"(?m)^(title|card) = .*", "", (first / "project.toml").read_text(encoding="utf-8"))
        (first / "project.toml").write_text(text, encoding="utf-8")
        Store(first / "project.toml", first / "store").run(cutoff - timedelta(days=1))

        def next_day(more: str):
            folder = shutil.copytree(first, Path(work, "next"))
            (folder / "project.toml").write_text(text + more, encoding="utf-8")
            cost = Store(folder / "project.toml", folder / "store").run(cutoff)
            shutil.rmtree(folder)
            return cost

        for how, more in (("built", ""), ("built and published", PUBLISH)):
            single, page = next_day(more), next_day(more + SHELVES)
            row(f"One list, {how}", *single.cells(), "", "")
            ratios = (page.cpu / single.cpu, page.megabytes / single.megabytes)
            row(f"Six shelves, {how}", *page.cells(), *(f"{ratio:.2f}" for ratio in ratios))


if __name__ == "__main__":
    main(*sys.argv[1:])
