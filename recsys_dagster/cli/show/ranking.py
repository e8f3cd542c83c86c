"""How one user's candidates were found and ordered."""

from dataclasses import dataclass
from functools import cached_property
from math import isnan
from typing import TYPE_CHECKING

from recsys_dagster.cli.show.lookup import Lookup, Row
from recsys_dagster.ranking.trained import TrainedRanker

if TYPE_CHECKING:
    from recsys_dagster.lists.explain import Explanation

FEATURES_SHOWN = 3


@dataclass
class Ranking:
    lookup: Lookup
    user: Row

    @cached_property
    def candidates(self) -> dict[str, Row]:
        rows = self.lookup.rows("from candidates where user_id = $user", user=self.user["user_id"])
        return {row["series"]: row for row in rows}

    @cached_property
    def stored(self) -> list[Row]:
        """The list and the stored ranks below it."""
        return self.lookup.rows(
            """select reserve.*, title from reserve left join item_rules using (item_id)
               where user_id = $user order by rank""",
            user=self.user["user_id"],
        )

    @cached_property
    def listed(self) -> list[Row]:
        """The list as it was built, whatever `list_size` is now."""
        sql = "select count(*) as size from recommendations where user_id = $user"
        return self.stored[: self.lookup.rows(sql, user=self.user["user_id"])[0]["size"]]

    @property
    def simple_order(self) -> str | None:
        """The order that was served in place of the ranker, if one was."""
        return None if self.ranker.served == "ranker" else self.ranker.served

    @cached_property
    def ranker(self) -> TrainedRanker:
        return self.lookup.tables.assets["ranker"].read_as(TrainedRanker)

    def place(self, series: str) -> Row | None:
        """Return a candidate's `rank`, `ranker_rank` and `score`, if they can be known."""
        for row in self.stored:
            if row["series"] == series:
                return row
        if not self._explanation:
            return None
        return self._explanation.candidates.set_index("series").loc[series].to_dict()

    def routes(self, series: str) -> str:
        """Return the routes that found a candidate, each with its rank there, best first."""
        ranks = {
            name.removesuffix("_rank"): rank
            for name, rank in self.candidates.get(series, {}).items()
            if name.endswith("_rank") and rank
        }
        return ", ".join(f"{route} #{ranks[route]}" for route in sorted(ranks, key=ranks.__getitem__))

    def contributions(self, series: str) -> str:
        """Return the features that moved a candidate's score most, with their values."""
        explanation = None if self.simple_order else self._explanation
        if not explanation or explanation.contributions is None:
            return ""
        row = explanation.candidates["series"].tolist().index(series)
        parts, values = explanation.contributions.iloc[row], explanation.values.iloc[row]
        # A block of columns, such as a vector, has no one value.
        shown = {name: " (missing)" if isnan(value) else f" ({value:.4g})" for name, value in values.items()}
        largest = parts[parts.abs() >= 0.005].abs().nlargest(FEATURES_SHOWN).index
        return ", ".join(f"{parts[name]:+.2f} {name}{shown.get(name, '')}" for name in largest)

    @cached_property
    def _explanation(self) -> Explanation | None:
        """Scoring again tells the truth only while nothing has changed."""
        if not (self.lookup.is_current and self.candidates):
            return None
        from recsys_dagster.lists.explain import explain_user

        tables = self.lookup.tables
        return explain_user(
            tables.db, self.lookup.project, tables.cutoff, self.ranker, self.user["user_code"]
        )
