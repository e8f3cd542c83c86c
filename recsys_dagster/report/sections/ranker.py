"""The gate's verdict, what the ranker leans on, and the dictionary of its features."""

from typing import Any

from recsys_dagster.project import Project
from recsys_dagster.ranking.label_sources import label_source
from recsys_dagster.ranking.trained import TrainedRanker
from recsys_dagster.report.charts import bars
from recsys_dagster.report.feature_dictionary import entries
from recsys_dagster.store import (
    Connection,
    fetch_rows,
)

TITLE = "What does the ranker rely on?"
ORDER = 45
PLOTTED = 12


def content(db: Connection, project: Project, ranker: TrainedRanker) -> dict[str, Any]:
    used = fetch_rows(db, "from ranker where gain > 0 order by gain desc, feature")
    shares = {row["feature"]: row["gain"] for row in used}
    leading = dict(list(shares.items())[:PLOTTED])
    features = label_source(project).definitions(project, ranker.tuned)
    features.sort(key=lambda feature: -shares.get(feature.name, 0))
    return {
        "gate": ranker.gate,
        "measure": ranker.importance,
        "chart": bars(leading, "{:.1%}".format) if leading else None,
        "meanings": {feature.name: feature.meaning for feature in features[:6] if feature.name in leading},
        "dictionary": [
            row | {"Importance": f"{shares.get(row['Feature'], 0):.1%}"} for row in entries(features)
        ],
    }
