"""A daily batch recommender on Dagster and DuckDB."""

from importlib import import_module
from typing import Any

# Loaded on first use, which keeps Dagster and DuckDB out of `recsys --help`.
_LAZY = {"defs": "recsys_dagster.definitions"}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)


def __dir__() -> list[str]:
    return sorted(_LAZY)
