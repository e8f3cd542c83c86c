from pathlib import Path

import pytest

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch):
    for name in ("RECSYS_PROJECT", "RECSYS_HOME", "DAGSTER_HOME", "OPENAI_API_KEY"):
        monkeypatch.setenv(name, "")  # so that whatever a command sets is undone too
        monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the development data sets are not beside this checkout")
    return SHARED_DATA
