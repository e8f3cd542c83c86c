"""What tuning chose for this project, and on what evidence."""

from typing import Any

from recsys_dagster.project import Project
from recsys_dagster.retrieval.tuned import Tuning
from recsys_dagster.store import Connection, fetch_rows

TITLE = "What did tuning choose?"
ORDER = 46


def content(db: Connection, project: Project, tuning: Tuning | None) -> dict[str, Any] | None:
    if not tuning:
        return None

    def described(row: dict[str, Any]) -> dict[str, str]:
        is_judged = row["gain"] is not None
        return {
            "Route": row["route"],
            "Proposes": {None: "unused", 0: "only scores"}.get(row["depth"], str(row["depth"])),
            "Its scores add": f"{row['gain']:+.1%}" if is_judged else "",
            "Hits that it alone found": f"{row['sole_hits']:.1%}" if is_judged else "",
            "Settings": row["settings"] or "",
        }

    return {
        "tuning": tuning,
        "routes": [described(row) for row in fetch_rows(db, "from tuning")],
        "fixed_trees": project.ranking.trees,
    }
