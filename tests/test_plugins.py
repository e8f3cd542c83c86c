"""The route and the feature of docs/python.md, run as a team would."""

import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from recsys_dagster.errors import UserError
from recsys_dagster.project import load_project
from recsys_dagster.ranking.features import features_of
from recsys_dagster.retrieval.routes import routes_of
from recsys_dagster.workspace import open_workspace
from tests import services
from tests.pipeline.files import rewrite

MANUAL = (Path(__file__).parents[1] / "docs" / "python.md").read_text(encoding="utf-8")
MODULE, SETTINGS = re.search(r"(?s)```python\n(# house.py.*?)```\s*```toml\n(.*?)```", MANUAL).groups()
CUTOFF = services.TINY.date_of(16)


@pytest.fixture
def project_file(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    (tmp_path / "house.py").write_text(MODULE)
    yield services.configure(services.event_log(tmp_path), **tomllib.loads(SETTINGS))
    sys.modules.pop("house", None)


def test_they_are_used_and_editing_the_module_rebuilds(project_file):
    workspace = services.build(project_file, CUTOFF, up_to=["recommendations"])

    def value(sql):
        return services.rows(open_workspace(project_file), sql, CUTOFF)[0][0]

    first_proposed = (
        "select mode(duration) from candidates join catalog using (item_id) where shortest_rank = 1"
    )
    durations = "(duration) from catalog semi join eligible_items using (item_id)"
    feature = "select max(longer_than_usual) filter (isfinite(longer_than_usual)) from training_set"
    assert value(first_proposed) == value(f"select min{durations}")
    assert value("select count(*) from reserve where reason = 'A short one'")
    assert value("select count(*) from ranker where feature in ('longer_than_usual', 'shortest_rank')") == 2
    assert value(feature) > 0

    edited = MODULE.replace("= -dataset.titles", "= dataset.titles").replace("pairs.spread(usual)", "1e6")
    (workspace.project.folder / "house.py").write_text(edited)
    command = [
        Path(sys.executable).with_name("recsys"),
        "--project",
        project_file,
        "run",
        "--cutoff",
        str(CUTOFF),
    ]
    subprocess.run(command, check=True, capture_output=True)
    assert value(first_proposed) == value(f"select max{durations}")
    assert value(feature) < 0


def test_a_route_with_nothing_to_go_on_proposes_nothing(project_file):
    services.configure(project_file, items={"duration": None})
    workspace = services.build(project_file, CUTOFF, up_to=["candidates"])
    assert services.rows(workspace, "select count(shortest_rank), count(*) > 0 from candidates", CUTOFF) == [
        (0, True)
    ]


def test_they_can_join_a_teams_own_data(project_file):
    """The manual's second example, on a file that also names titles that are seen, barred or unknown."""
    module, settings = re.search(r"(?s)```python\n(# ours.py.*?)```\s*```toml\n(.*?)```", MANUAL).groups()
    folder = project_file.parent
    (folder / "ours.py").write_text(module)
    rewrite(folder / "items.parquet", "select *, item_id::integer % 10 as critic_score from source")
    picks = """select distinct user_id, item_id, 1 as score from source
               union all select min(user_id), 'unknown', 1 from source"""
    rewrite(folder / "views.parquet", picks, to=folder / "picks.csv")
    workspace = services.build(
        services.configure(project_file, **tomllib.loads(settings)), CUTOFF, up_to=["recommendations"]
    )

    def rows(sql):
        return services.rows(workspace, sql, CUTOFF)

    picked = f"read_csv('{folder}/picks.csv', all_varchar = true)"
    possible = rows(f"""select user_id, item_id from {picked} semi join listed_users using (user_id)
                        semi join eligible_items using (item_id) anti join views using (user_id, item_id)""")
    proposed = rows("select user_id, item_id from candidates where picks_rank is not null")
    assert set(proposed) <= set(possible)
    assert {user for user, _ in proposed} == {user for user, _ in possible} != set()
    assert rows("select bool_and(critic_score = series::integer % 10) from training_set") == [(True,)]
    assert rows("select bool_and(critic_score::integer = item_id::integer % 10) from recommendations") == [
        (True,)
    ]


@pytest.mark.parametrize(
    ("name", "complaint"),
    [
        ("hose:Shortest", "No module named 'hose'"),
        ("house:Longest", "Longest"),
        ("house:np", "is not a Route"),
    ],
)
def test_a_wrong_name_is_explained(project_file, name, complaint):
    with pytest.raises(UserError, match=complaint):
        routes_of(load_project(services.configure(project_file, retrieval={"routes": {name: 5}})))


@pytest.mark.parametrize("name", ["label", "weight", "popularity_rank"])
def test_a_feature_cannot_take_the_name_of_another_column(project_file, name):
    module = f"house_{name}"  # a process imports each module once
    project_file.with_name(f"{module}.py").write_text(MODULE.replace('"longer_than_usual"', f'"{name}"'))
    services.configure(project_file, ranking={"features": ["retrieval", f"{module}:longer_than_usual"]})
    with pytest.raises(UserError, match=rf"\b{name}\b"):
        features_of(load_project(project_file))
