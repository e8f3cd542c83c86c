"""The gate's verdict, what the ranker leans on, and the dictionary of its features."""

from typing import Any

from recsys_dagster.ranking.features import features_of
from recsys_dagster.report.charts import bars
from recsys_dagster.report.feature_dictionary import entries
from recsys_dagster.report.results import facts_of, rows
from recsys_dagster.store import Build

TITLE = "What does the ranker rely on?"
ORDER = 45
PLOTTED = 12
# What the shares in the `ranker` table are of, in each kind of project.
BY_CONTRIBUTION = "share of what moves scores within a list"
BY_GAIN = "share of the trees' gain, on top of cosine order"


def content(build: Build) -> dict[str, Any]:
    used = rows(build, "from ranker where gain > 0 order by gain desc, feature")
    shares = {row["feature"]: row["gain"] for row in used}
    leading = dict(list(shares.items())[:PLOTTED])
    features = features_of(build.project) if build.project.learns_from_views else []
    features.sort(key=lambda feature: -shares.get(feature.name, 0))
    return {
        "gate": facts_of(build, "ranker").get("gate"),
        "measure": BY_CONTRIBUTION if build.project.learns_from_views else BY_GAIN,
        "chart": bars(leading, "{:.1%}".format) if leading else None,
        "meanings": {feature.name: feature.meaning for feature in features[:6] if feature.name in leading},
        "dictionary": [
            row | {"Importance": f"{shares.get(row['Feature'], 0):.1%}"} for row in entries(features)
        ],
    }
