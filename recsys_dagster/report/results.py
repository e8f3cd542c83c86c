"""The stored metrics, in the shapes that the page looks them up in."""

from math import isfinite

from recsys_dagster.evaluation.scorecard import HEADLINE_K
from recsys_dagster.statistics.intervals import Interval, standing
from recsys_dagster.store import (
    Connection,
    fetch_rows,
)
from recsys_dagster.store.queries import Row

HEADLINE = f"ndcg@{HEADLINE_K}"
BASELINES = ("popularity", "cosine", "own_favourites")
SYSTEMS = ("served", "ranker", *BASELINES)


def widest(gaps: list[Row]) -> float:
    """Return a scale that holds these differences and their intervals."""
    ends = [abs(gap[end]) for gap in gaps for end in ("value", "low", "high")]
    return max(filter(isfinite, ends), default=1)


class Results:
    def __init__(self, db: Connection, positives: str) -> None:
        self.positives = positives
        health = fetch_rows(db, "from list_health")
        self.health = {system: row for system in SYSTEMS for row in health if row["system"] == system}
        self.figures = {_key(row): row for row in fetch_rows(db, "from metrics")}
        self.gaps = {
            (*_key(row), row["baseline"]): _judged(row) for row in fetch_rows(db, "from metric_differences")
        }

    def figure(
        self, system: str, metric: str = HEADLINE, slice_name: str = "all", positives: str | None = None
    ) -> Row | None:
        return self.figures.get((system, metric, positives or self.positives, slice_name))

    def gap(self, baseline: str, metric: str = HEADLINE, slice_name: str = "all") -> Row | None:
        """Return the served lists' paired difference from a baseline."""
        return self.gaps.get(("served", metric, self.positives, slice_name, baseline))

    def headlines(self) -> dict[str, float]:
        return {system: row["value"] for system in SYSTEMS if (row := self.figure(system))}

    def slices(self) -> list[str]:
        """Return the slices on which lists were scored, in the order that they were written."""
        return [name for (*key, name) in self.figures if key == ["served", HEADLINE, "all"] and name != "all"]

    def beaten_by(self, slice_name: str) -> list[str]:
        """Return the simple orders that are clearly ahead of the served lists on a slice."""
        gaps = (self.gap(name, HEADLINE, slice_name) for name in BASELINES)
        return [gap["baseline"] for gap in gaps if gap and gap["standing"] == "worse"]


def _judged(gap: Row) -> Row:
    return gap | {"standing": standing(Interval(gap["value"], gap["low"], gap["high"], gap["users"]))}


def _key(row: Row) -> tuple[str, ...]:
    return row["system"], row["metric"], row["positives"], row["slice"]
