"""The `metrics` table and its side table of paired differences, as every kind of project writes them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pyarrow as pa
from pydantic import BaseModel

from recsys_dagster.dataset.window import WindowState
from recsys_dagster.statistics.intervals import paired_interval
from recsys_dagster.statistics.ranking_metrics import UserMetrics
from recsys_dagster.store import (
    Connection,
    Table,
    append,
)

HEADLINE_K = 10

_KEY = [(name, pa.string()) for name in ("system", "metric", "positives", "slice")]
_ESTIMATE = [("value", pa.float64()), ("users", pa.int64()), ("low", pa.float64()), ("high", pa.float64())]
METRICS = pa.schema([*_KEY, *_ESTIMATE, ("provisional", pa.bool_())])
DIFFERENCES = pa.schema([*_KEY, ("baseline", pa.string()), *_ESTIMATE])


class Listed(BaseModel):
    users: int
    titles: int


class Metrics(Table):
    window: WindowState = "closed"
    positives: Literal["all", "candidates"] = "all"
    """The denominator of the headline figures."""
    listed: Listed | None = None
    protocol: dict[str, str] = {}
    """How they were measured, in the words that stand beside them."""
    is_model_labelled: bool = False


@dataclass
class Scorecard:
    provisional: bool = False
    figures: list[tuple] = field(default_factory=list)
    differences: list[tuple] = field(default_factory=list)

    def add_figure(
        self,
        system: str,
        metric: str,
        value: float,
        users: int,
        positives: str = "all",
        slice_name: str = "all",
        bounds: tuple[float | None, float | None] = (None, None),
    ) -> None:
        self.figures.append((system, metric, positives, slice_name, value, users, *bounds, self.provisional))

    def add(
        self,
        systems: Mapping[str, UserMetrics],
        k: int,
        positives: str = "all",
        slice_name: str = "all",
        pairs: Sequence[tuple[str, str]] = (),
    ) -> None:
        """Add each system's means over its scored users, and the difference of each (system, baseline).

        A pair that names an absent system is left out. Outside slice `all`, only NDCG is compared.
        """
        for system, scores in systems.items():
            if users := int(np.isfinite(scores.ndcg).sum()):
                for name, values in scores._asdict().items():
                    mean = float(np.nanmean(values))
                    self.add_figure(system, f"{name}@{k}", mean, users, positives, slice_name)
        for system, baseline in (pair for pair in pairs if set(pair) <= set(systems)):
            for name in UserMetrics._fields if slice_name == "all" else ("ndcg",):
                gap = paired_interval(getattr(systems[system], name), getattr(systems[baseline], name))
                if gap.users:
                    key = (system, f"{name}@{k}", positives, slice_name, baseline)
                    self.differences.append((*key, gap.mean, gap.users, gap.low, gap.high))

    def write(self, db: Connection, positives: str = "all") -> dict[str, float | None]:
        """Store both tables, empty or not, and return each system's headline figure for the UI."""
        append(db, "metrics", _table(self.figures, METRICS))
        append(db, "metric_differences", _table(self.differences, DIFFERENCES))
        headlines: dict[str, float | None] = {}
        for system, *key, value, users, _, _, _ in self.figures:
            if key == [f"ndcg@{HEADLINE_K}", positives, "all"] and not system.startswith("popularity_"):
                headlines |= {f"{system} {key[0]}": round(value, 6), "users scored": users}
        return headlines


def _table(rows: list[tuple], schema: pa.Schema) -> pa.Table:
    return pa.Table.from_pylist([dict(zip(schema.names, row, strict=True)) for row in rows], schema)
