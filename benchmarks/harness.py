"""What the parts of run.py share: timed commands, fresh stores and Markdown tables.

It imports nothing large, because a child's peak memory starts at its parent's.
"""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from datetime import date
from pathlib import Path

REPORTED = {
    "movies": ["2013-06-19", "2013-07-03", "2013-07-17"],
    "fiction": ["2024-06-30", "2024-12-31", "2025-06-30"],
    "clicks": ["2017-10-09", "2017-10-10", "2017-10-11"],
    "games": ["2015-12-31", "2016-03-31", "2016-06-30"],
    "retail": ["2011-06-30", "2011-07-31", "2011-08-31"],
    "shorts": ["2022-04-30", "2022-05-01", "2022-05-02"],
}
BIN = Path(sys.executable).parent
RECSYS, DAGSTER = BIN / "recsys", BIN / "dagster"
CACHE = Path("derived", "vector_cache")
COST = ("wall s", "CPU s", "peak MB")


@dataclass
class Cost:
    wall: float
    cpu: float
    megabytes: float
    """The peak resident memory of the command's largest process."""
    output: str
    progress: str
    """Its standard error."""

    def cells(self) -> list[str]:
        return [f"{self.wall:.2f}", f"{self.cpu:.1f}", f"{self.megabytes:,.0f}"]


def measure(*command: object, **environment: object) -> Cost:
    """Run a whole command, and stop the benchmark if it fails."""
    words = [str(word) for word in command]
    variables = os.environ | {name: str(value) for name, value in environment.items()}
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(words, stdout=output, stderr=errors, env=variables)
        _, status, usage = os.wait4(process.pid, 0)
        wall, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            sys.exit(f"{shlex.join(words)} failed:\n{output.read()[-2000:]}{errors.read()[-4000:]}")
        megabytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
        return Cost(wall, usage.ru_utime + usage.ru_stime, megabytes, output.read(), errors.read())


@dataclass
class Store:
    """A project with a RECSYS_HOME of its own."""

    project: Path
    home: Path

    def measure(self, *command: object) -> Cost:
        return measure(
            *command, RECSYS_PROJECT=self.project, RECSYS_HOME=self.home, DAGSTER_HOME=self.home / "dagster"
        )

    def recsys(self, *arguments: object) -> Cost:
        return self.measure(RECSYS, *arguments)

    def run(self, cutoff: date | str) -> Cost:
        return self.recsys("run", "--cutoff", cutoff)

    def export(self, cutoff: date | str, to: Path) -> Cost:
        return self.recsys("export", "recommendations", "--cutoff", cutoff, "--to", to)

    def embed(self, cutoff: date | str) -> Cost:
        """Read the sources and embed the catalogue, and nothing more."""
        return self.measure(sys.executable, Path(__file__).with_name("embedding.py"), "embed", cutoff)

    def remove(self) -> None:
        shutil.rmtree(self.home)


@dataclass
class Bench:
    data: Path
    work: Path
    peers: dict[str, list[str]]
    """Each opponent's command, by its name."""
    vector_cache: Path | None

    def project(self, name: str) -> Path:
        return self.data / name / "project.toml"

    def fresh_store(self, project: Path, vector_cache: Path | None) -> Store:
        home = Path(tempfile.mkdtemp(prefix="store-", dir=self.work))
        if vector_cache:
            shutil.copytree(vector_cache, home / CACHE)
        return Store(project, home)

    def store(self, name: str) -> Store:
        return self.fresh_store(self.project(name), self.vector_cache)

    def run_peer(self, peer: str, name: str, cutoff: date | str) -> tuple[Cost, Path]:
        lists = self.work / f"{peer}-{name}-{cutoff}.parquet"
        return measure(*self.peers[peer], self.project(name), cutoff, lists), lists


def heading(title: str, note: str, *columns: str) -> None:
    print(f"\n## {title}\n\n{note}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
