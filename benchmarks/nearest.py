"""CPU cost and recall of exact and approximate search, by catalogue size.

    python benchmarks/nearest.py VECTORS.parquet

VECTORS.parquet is `recsys export item_embeddings` of a real catalogue. Catalogues of each size are
simulated as blends of two of its vectors, and a user as the mean of about 30 items, which they have seen.
"""

import sys
import time

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from recsys_dagster.retrieval import shortlist
from recsys_dagster.retrieval.nearest import Nearest

SIZES = (5_000, 10_000, 16_000, 50_000)
USERS, K = 2048, 50


def unit(rows: np.ndarray) -> np.ndarray:
    return (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float32)


def simulate(real: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray, tuple]:
    random, mean = np.random.default_rng(0), real.mean(axis=0)
    first, second = random.integers(len(real), size=(2, size))
    items = unit(mean + 0.8 * (real[first] - mean) + 0.6 * (real[second] - mean))
    users = np.repeat(np.arange(USERS), random.geometric(1 / 30, USERS))
    views = (users, random.integers(size, size=len(users)))
    seen = csr_array((np.ones(len(users), bool), views), shape=(USERS, size))
    allowed = random.random(size) < np.array([[1], [0.8], [0.3]])
    return items, allowed, (unit(seen @ items), random.choice(3, USERS, p=[0.6, 0.3, 0.1]), seen, K)


def main(file: str) -> None:
    column = pq.read_table(file)["vector"].combine_chunks()
    real = column.flatten().cast(pa.float32()).to_numpy().reshape(len(column), -1)
    shortlist.FEWEST_ITEMS = 0  # to see both sides of the limit
    print(f"items   search       index s  µs a user  recall@{K}")
    for size in SIZES:
        items, allowed, asked = simulate(real, size)
        for name, users in (("exact", 0), ("approximate", 10**6)):
            started = time.process_time()
            nearest = Nearest(items, allowed, users)
            built = time.process_time()
            nearest.search(*asked)
            each = (time.process_time() - built) / USERS * 1e6
            print(f"{size:<7} {name:<12} {built - started:7.2f} {each:10.0f} {nearest.recall(*asked):10.3f}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main(sys.argv[1])
