"""The feature dictionary, from the features' own definitions. Run as a module, it prints docs/features.md."""

from collections.abc import Sequence

from tabulate import tabulate

from recsys_dagster.project import Project
from recsys_dagster.ranking.features import Feature, all_features, features_of

# Maps every role that some feature needs. Its files are never read.
EVERY_ROLE = {
    "file": "project.toml",
    "name": "features",
    "first_cutoff": "2000-01-01",
    "views": dict.fromkeys(("path", "user", "item", "time", "device", "watched"), "-"),
    "ranking": {"repeats": True},
    "impressions": {"path": "-", **dict.fromkeys(("user", "item", "time", "surface", "device"), "-")},
    "users": dict.fromkeys(("path", "key", "region"), "-"),
    "items": {
        **dict.fromkeys(("path", "key", "title", "genre", "people", "released", "duration", "offer"), "-"),
        **dict.fromkeys(("available_from", "available_until", "offer_order"), "-"),
        "vectors": "mood",
    },
}
INTRODUCTION = """\
# Features

What the ranker of a viewing-log project can see. One definition serves training, serving and this page.
A project has the features whose columns it maps, and its report lists them with their importance.
`[ranking] features` and `without` take the names of families or of single features.
`mood` stands for each column of `[items] vectors`.

<!-- Generated: python -m recsys_dagster.report.feature_dictionary > docs/features.md -->
"""


def entries(features: Sequence[Feature]) -> list[dict[str, str]]:
    return [
        {"Feature": one.name, "Meaning": one.meaning, "Known": one.known, "Missing means": one.missing}
        for one in features
    ]


def markdown() -> str:
    project = Project.model_validate(EVERY_ROLE)
    features, default = all_features(project), {feature.name for feature in features_of(project)}
    parts = [INTRODUCTION]
    for family in dict.fromkeys(feature.family for feature in features):
        table = [
            row | {"Feature": f"`{row['Feature']}`", "Default": "on" if row["Feature"] in default else "off"}
            for row in entries([feature for feature in features if feature.family == family])
        ]
        parts.append(f"## `{family}`\n\n{tabulate(table, 'keys', 'github')}\n")
    return "\n".join(parts)


if __name__ == "__main__":
    print(markdown(), end="")
