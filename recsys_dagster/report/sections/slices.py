"""The served lists against the simple orders, by kind of user and kind of title."""

from collections import defaultdict
from typing import Any

from recsys_dagster.report.results import BASELINES, HEADLINE, Results, widest

TITLE = "For whom is it worse?"
ORDER = 30
KINDS = {
    "history": "Titles in the user's history",
    "newness": "Age of the title",
    "genre": "Genre",
    "grade": "Grade of the view",
    "repeats": "Repeats",
}


def content(results: Results) -> dict[str, Any] | None:
    if not results.slices():
        return None
    systems = [system for system in ("served", *BASELINES) if results.figure(system)]
    groups, gaps = defaultdict(list), []
    for name in results.slices():
        kind, label = name.split(":", 1)
        gap = results.gap("popularity", HEADLINE, name)
        figures = [results.figure(system, HEADLINE, name) for system in systems]
        groups[KINDS[kind]].append(
            {"label": label, "figures": figures, "gap": gap, "beaten_by": results.beaten_by(name)}
        )
        if gap and gap["standing"] != "too few":
            gaps.append(gap)
    return {"groups": groups, "systems": systems, "span": widest(gaps)}
