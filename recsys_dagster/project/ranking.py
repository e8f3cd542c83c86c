"""The sections on retrieval, ranking and the machine that runs them."""

import os

from pydantic import Field

from recsys_dagster.project.section import Section


class Retrieval(Section):
    pass


class Ranking(Section):
    pass


class Runtime(Section):
    """How much of the machine a run takes. None of it changes a result."""

    threads: int = Field(default_factory=lambda: os.cpu_count() or 1, ge=1)
    """Threads for DuckDB, XGBoost and the per-batch work. By default, one per core."""
    memory_mb: int = Field(default=2048, ge=256)
    """Memory that DuckDB may hold before it spills to disk."""
