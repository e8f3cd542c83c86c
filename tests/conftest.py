import os
import shutil
from pathlib import Path

import pytest
from filelock import FileLock

from recsys_dagster.workspace import open_workspace
from tests import engine, services
from tests.built_projects import habits, habits_dataset, marked, plain, plain_once  # noqa: F401
from tests.live_service import live, live_original  # noqa: F401
from tests.paged_service import paged, paged_once  # noqa: F401

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"
SETTINGS = ("RECSYS_PROJECT", "RECSYS_HOME", "DAGSTER_HOME", "OPENAI_API_KEY")


def pytest_configure():
    for name in SETTINGS:  # before any fixture, so that no test can touch a developer's own store
        os.environ.pop(name, None)


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch):
    for name in SETTINGS:
        monkeypatch.setenv(name, "")  # so that whatever a command sets is undone too
        monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the development data sets are not beside this checkout")
    return SHARED_DATA


@pytest.fixture(scope="session")
def made_once(tmp_path_factory):
    """Return a function that has `fill` fill a named folder once, however many workers ask for it."""
    own = tmp_path_factory.getbasetemp()
    shared = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own

    def make(name, fill):
        folder, done = shared / name, shared / f"{name}.done"
        with FileLock(shared / f"{name}.lock"):
            if not done.exists():
                fill(folder)
                done.touch()
        return folder

    return make


@pytest.fixture(scope="session")
def tiny_model(made_once):
    """The folder of a real, tiny sentence-transformers model."""
    return made_once("tiny-model", services.write_tiny_model)


@pytest.fixture(scope="session")
def built(made_once, tiny_model):
    """The tiny warehouse, with text, and every asset built at `services.CUTOFF`. Only read it."""
    folder = made_once("built", lambda folder: services.build(services.warehouse(folder, tiny_model)))
    return open_workspace(folder / "project.toml")


@pytest.fixture(scope="session")
def dataset(built):
    """What is known in `built`: several audiences, text and two more vector spaces."""
    with engine.timeline_of(built) as timeline:
        return timeline.dataset()


@pytest.fixture
def built_copy(built, tmp_path):
    """A copy of `built`, its files and its store, that a test may change."""
    return open_workspace(shutil.copytree(built.project.folder, tmp_path / "copy") / "project.toml")
