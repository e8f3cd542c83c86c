import shutil

import duckdb
import pytest

from recsys_dagster.workspace import open_workspace
from tests import engine, services
from tests.markup import MARKUP


@pytest.fixture(scope="session")
def marked(made_once, tiny_model):
    """A built Japanese event log with a genre cap, whose name, IDs, titles and genres hold markup."""

    def fill(folder):
        project_file = services.event_log(folder, tiny_model, language="ja")
        edits = {
            "views": "user_id || $text as user_id, item_id || $text as item_id",
            "items": "item_id || $text as item_id, $text || title as title, $text || genre as genre",
        }
        for name, columns in edits.items():
            file = str(folder / f"{name}.parquet")
            rows = duckdb.sql(f"select * replace ({columns}) from '{file}'", params={"text": MARKUP})
            duckdb.from_arrow(rows.to_arrow_table()).write_parquet(file)
        services.build(services.configure(project_file, name=MARKUP, ranking={"max_per_genre": 1}))

    return open_workspace(made_once("marked", fill) / "project.toml")


@pytest.fixture(scope="session")
def habits(made_once):
    """A built and published event log with every kind of grade, and repeats that are capped and rested."""

    def fill(folder):
        project_file = services.event_log(folder, grades=True, repeats=True)
        ranking = {"max_repeat_share": 0.3, "rest_days": 2}
        services.build(services.configure(project_file, ranking=ranking, publish={"path": "lists"}))

    return open_workspace(made_once("habits", fill) / "project.toml")


@pytest.fixture(scope="session")
def habits_dataset(habits):
    with engine.timeline_of(habits) as timeline:
        return timeline.dataset()


@pytest.fixture(scope="session")
def plain_once(made_once):
    def fill(folder):
        project_file = services.event_log(folder, catalogue=False)
        services.build(
            services.configure(project_file, list_size=5, retrieval={"routes": {"factorisation": 0}})
        )

    return made_once("plain-log", fill)


@pytest.fixture
def plain(plain_once, tmp_path):
    """A built log with no catalogue and lists of five, which a test may change."""
    return open_workspace(shutil.copytree(plain_once, tmp_path / "plain") / "project.toml")
