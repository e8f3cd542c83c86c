import os
from pathlib import Path

from recsys_dagster.onboarding.simulation.news import write_news
from recsys_dagster.orchestration.graph import build_definitions
from recsys_dagster.workspace import open_workspace
from tests import services

SNAPSHOT = Path(__file__).with_name("asset_graph.txt")
ARMS = [{"name": name, "share": 0.5, "system": name} for name in ("popularity", "ranker")]


def graph_lines(project_file):
    graph = build_definitions(open_workspace(project_file)).resolve_asset_graph()
    for node in sorted(graph.asset_nodes, key=lambda node: node.key):
        assert node.description
        assert node.code_version
        assert node.is_partitioned == (node.group_name != "sources")
        yield f"{node.key.to_user_string()} ({node.group_name})"
        if node.parent_keys:
            yield f"  from: {', '.join(sorted(key.to_user_string() for key in node.parent_keys))}"
        if node.check_keys:
            yield f"  checks: {', '.join(sorted(key.name for key in node.check_keys))}"


def test_the_asset_graph(tmp_path):
    """After an intended change, UPDATE_SNAPSHOT=1 rewrites the snapshot."""
    small = {"days": 1, "views": 10}
    projects = {
        "A log alone": services.event_log(tmp_path / "log", catalogue=False, **small),
        "A warehouse export, with every option": services.configure(
            services.warehouse(tmp_path / "warehouse", Path("model"), **small),
            llm={"enrich": True, "judge_sample": 10},
            publish={"path": "published"},
            shelves=[{"name": "top", "kind": "for_you"}],
            experiment={"name": "first", "start": services.CUTOFF, "arms": ARMS},
        ),
        "Profiles and an LLM": write_news(tmp_path),
    }
    text = "\n".join("\n".join([f"# {title}", *graph_lines(file), ""]) for title, file in projects.items())
    if os.environ.get("UPDATE_SNAPSHOT"):
        SNAPSHOT.write_text(text)
    assert text == SNAPSHOT.read_text()
