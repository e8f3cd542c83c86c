"""Progress of long steps, on standard error."""

import sys
from collections.abc import Iterable

from tqdm import tqdm


def track[T](steps: Iterable[T], label: str, total: int | None = None) -> Iterable[T]:
    """Yield `steps`, with a bar once they have taken two seconds. A log file gets few updates."""
    interval = 0.2 if sys.stderr.isatty() else 15
    return tqdm(steps, desc=f"  {label}", total=total, delay=2, mininterval=interval, leave=False)
