import shutil

import pytest

from recsys_dagster.llm import endpoint as endpoint_judge
from recsys_dagster.onboarding.simulation.news import NEWS_CUTOFF, write_news
from tests import services
from tests.llm import endpoints


@pytest.fixture
def endpoint(monkeypatch, clean_environment):
    monkeypatch.setenv("OPENAI_API_KEY", endpoints.KEY)
    monkeypatch.setattr(endpoint_judge, "FIRST_BACKOFF_SECONDS", 0.001)
    with endpoints.serving() as server:
        yield server


@pytest.fixture(scope="session")
def retrieved_news(made_once, tiny_model):
    """A simulated news project with 8 readers and 10 candidates each, built as far as those."""

    def fill(folder):
        folder.mkdir()
        file = services.configure(
            write_news(folder),
            embedding={"model": str(tiny_model)},
            users={"generate": 8},
            labels={"candidates": 10},
        )
        services.build(file, NEWS_CUTOFF, up_to=["candidates"])

    return made_once("retrieved-news", fill)


@pytest.fixture
def news(retrieved_news, endpoint, tmp_path):
    """The project file of a copy of that project, which asks the mock."""
    folder = shutil.copytree(retrieved_news, tmp_path / "news")
    return services.configure(folder / "project.toml", llm={"base_url": endpoint.url, "model": "mock"})
