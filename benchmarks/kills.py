"""Kill runs of a tiny simulated service at random moments, and verify that each recovers by itself.

Run from the checkout: python -m benchmarks.kills [--kills 50]
"""

import argparse
import random
import tempfile
from pathlib import Path

from tests import live_service, recovery
from tests.live_service import NEWER, OLDER


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    moments = random.Random(options.seed)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        empty = live_service.write(folder / "empty")
        used = recovery.copy_of(empty, folder / "used")
        recovery.timed_run(used, OLDER)
        starts = {}
        for start in (empty, used):
            file = recovery.copy_of(start, folder / "trial")
            starts[start] = recovery.timed_run(file, NEWER), recovery.results(file, NEWER)

        kills = 0
        while kills < options.kills:
            start = (empty, used)[kills % 2]
            seconds, undisturbed = starts[start]
            file, moment = recovery.copy_of(start, folder / "trial"), moments.uniform(0, seconds)
            if recovery.kill_after(file, NEWER, moment):  # a run that ended first does not count
                built = len(list(file.parent.glob(f".recsys/derived/*/{NEWER}.duckdb")))
                recovery.assert_recovers(file, NEWER, undisturbed)
                kills += 1
                print(
                    f"{kills:3}: {start.parent.name} store, at {moment:.2f} s, {built} assets built: recovered"
                )
    print(f"After all {kills} kills, tables were whole and the next run gave the undisturbed results.")


if __name__ == "__main__":
    main()
