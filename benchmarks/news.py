"""The ranker against cosine on the held-out users of a profile project, as a Markdown table.

    python benchmarks/news.py PROJECT.toml HOME CUTOFF [CUTOFF ...] [--profiles N]

With an empty HOME, the first cutoff's time is that of a first run.
"""

import argparse
import time
from dataclasses import replace
from datetime import date

from tabulate import tabulate

from recsys_dagster.orchestration.launch import run_cutoff
from recsys_dagster.store.reading import open_cutoff
from recsys_dagster.workspace import Workspace, open_workspace


def measure(workspace: Workspace, cutoff: date) -> dict[str, object]:
    wall, cpu = time.perf_counter(), time.process_time()
    run_cutoff(workspace, cutoff)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu

    db, tables = open_cutoff(workspace.project, workspace.store, cutoff, ["metrics"])
    values = dict(db.execute("select system || ' ' || metric, value from metrics").fetchall())
    figures = tables["metrics"].figures

    def with_interval(table: str, system: str, metric: str) -> str:
        where = f"system = '{system}' and metric = '{metric}'"
        return "{:.3f} ({:.3f} to {:.3f})".format(
            *db.execute(f"select value, low, high from {table} where {where}").fetchall()[0]
        )

    return {
        "Cutoff": cutoff,
        "Held out, no positive, only positives": "{held_out_users}, {no_positive}, {only_positives}".format(
            **figures
        ),
        **{
            metric: f"{values[f'cosine {metric}']:.3f}, {values[f'ranker {metric}']:.3f}"
            for metric in ("precision@10", "recall@10", "ndcg@10")
        },
        "NDCG gain (95%)": with_interval("metric_differences", "ranker", "ndcg@10"),
        "Candidate recall (95%)": with_interval("metrics", "candidates", "candidate_recall"),
        "Wall, CPU seconds": f"{wall:.0f}, {cpu:.0f}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project")
    parser.add_argument("home")
    parser.add_argument("cutoffs", nargs="+", type=date.fromisoformat)
    parser.add_argument("--profiles", type=int, help="instead of the project's [users] generate")
    arguments = parser.parse_args()

    workspace = open_workspace(arguments.project, arguments.home)
    if arguments.profiles:
        users = workspace.project.users.model_copy(update={"generate": arguments.profiles})
        workspace = replace(workspace, project=workspace.project.model_copy(update={"users": users}))
    print("Each pair of figures is cosine, then the ranker. The labels are model-labelled.")
    print(tabulate([measure(workspace, cutoff) for cutoff in arguments.cutoffs], "keys", "github"))


if __name__ == "__main__":
    main()
