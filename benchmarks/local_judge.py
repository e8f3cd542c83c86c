"""How well the local judge agrees with the BBC's own sections, when they are hidden from it.

    python benchmarks/local_judge.py ../shared/data/news/project.toml

A pair is a match when the article's section is one that the reader's job, skills or hobbies belong to.
The articles are a random sample of 2022's; the judge's questions and threshold were chosen on 2023's.
"""

import json
import sys
import tempfile
from pathlib import Path

import duckdb
import numpy as np
from sklearn.metrics import cohen_kappa_score, precision_score, recall_score, roc_auc_score
from tabulate import tabulate

from recsys_dagster.content.encoder import embed
from recsys_dagster.llm.judge import Request, judge_for
from recsys_dagster.project import load_project
from recsys_dagster.sources.generated_profiles import generate_profiles
from recsys_dagster.store import Store

ARTICLES, READERS = 300, 100
# Sections such as "uk" are places, not subjects, so they cannot say who would be interested.
INTERESTS_BY_SECTION = {
    "world": ("foreign affairs", "military", "human rights", "diplomat", "army officer"),
    "politics": ("politics",),
    "business": (
        "business",
        "finance",
        "economics",
        "economist",
        "taxes",
        "accountant",
        "retail",
        "shop manager",
    ),
    "health": ("health care", "medicine", "mental health", "nurse", "doctor"),
    "science": ("science", "wildlife", "climate change", "biologist"),
    "technology": ("technology", "cyber security", "video games", "software developer"),
    "education": ("education", "teacher"),
    "entertainment": ("music", "films", "television", "art", "literature", "fashion"),
    "formula1": ("motor racing",),
    **{sport: (sport,) for sport in ("football", "rugby", "cricket", "tennis", "golf")},
}
SAMPLE = """
    select min('title: ' || title || chr(10) || 'description: ' || description) as card,
        min(if(section = 'sport', regexp_extract(guid, 'sport/(?:av/)?([a-z0-9]+)', 1), section)) as subject
    from read_csv($file) where pubDate like '% 2022 %'
    group by guid having list_contains($subjects, subject) order by md5(guid) limit $count"""


def main(project_file: Path) -> None:
    project = load_project(project_file)
    source = {"file": str(project.folder / project.items.path), "subjects": list(INTERESTS_BY_SECTION)}
    cards, sections = zip(*duckdb.execute(SAMPLE, source | {"count": ARTICLES}).fetchall(), strict=True)
    profiles = generate_profiles(READERS)["profile"].to_pylist()

    def matches(profile: str, section: str) -> bool:
        listed = {value for line in profile.splitlines()[:3] for value in line.split(": ")[1].split(", ")}
        return bool(listed.intersection(INTERESTS_BY_SECTION[section]))

    truth = np.array([matches(profile, section) for profile in profiles for section in sections])
    requests = [Request("", None, "", profile, card) for profile in profiles for card in cards]
    kept: list = []
    judge_for(project, "interest").answer(requests, kept.extend)
    said = {request: json.loads(reply.raw_response) for request, reply in kept}
    score, label = (np.array([said[request][key] for request in requests]) for key in ("score", "label"))
    with tempfile.TemporaryDirectory() as home:
        cosine = (
            embed(project, Store(Path(home)), profiles) @ embed(project, Store(Path(home)), cards).T
        ).ravel()

    def row(name: str, values: np.ndarray, said_yes: np.ndarray, other: np.ndarray) -> dict[str, object]:
        tenths = np.array_split(np.argsort(other), 10)
        return {
            "Signal": name,
            "AUC": roc_auc_score(truth, values),
            "AUC within tenths of the other": np.mean(
                [roc_auc_score(truth[at], values[at]) for at in tenths]
            ),
            "Precision": precision_score(truth, said_yes),
            "Recall": recall_score(truth, said_yes),
            "Kappa": cohen_kappa_score(truth, said_yes),
        }

    as_many = cosine > np.quantile(cosine, 1 - label.mean())
    print(
        tabulate(
            [row("Local judge", score, label, cosine), row("Cosine", cosine, as_many, score)],
            "keys",
            "github",
            ".2f",
        )
    )
    print(f"{len(truth):,} pairs, of which {truth.mean():.0%} match and {label.mean():.0%} are labelled 1.")
    print(f"Correlation of the judge's score with cosine: {np.corrcoef(score, cosine)[0, 1]:.2f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
