import json

import pytest

from recsys_dagster.onboarding.llm_estimate import estimate_lines
from recsys_dagster.onboarding.simulation.news import NEWS_CUTOFF
from recsys_dagster.sources.as_of import define_as_of
from recsys_dagster.store.reading import open_cutoff
from tests import services
from tests.llm.endpoints import completion, error

FIELDS = {"description": "A made-up plot.", "tags": ["heist", "city"], "themes": ["loyalty"], "mood": "tense"}


@pytest.fixture
def movies(built_copy, endpoint):
    return services.configure(built_copy.project.file, llm={"base_url": endpoint.url, "model": "mock"})


def test_enrichment_adds_to_cards_and_overwrites_nothing(built, movies, endpoint):
    endpoint.respond = lambda request: completion(
        json.dumps(FIELDS) if len(endpoint.received) > 1 else "No idea."
    )
    services.configure(movies, llm={"enrich": True, "max_enriched": 6, "concurrency": 1})
    workspace = services.build(movies, up_to=["item_cards"])
    generated = (
        "select generated, tags, status, count(asked_at) from item_enrichment group by all order by all"
    )
    assert [row[:3] for row in services.rows(workspace, generated)] == [
        (False, None, "unparsed"),
        (True, "heist, city", "ok"),
    ]

    before, after = (
        dict(services.rows(each, "select item_id, card from item_cards")) for each in (built, workspace)
    )
    enriched = {
        item for (item,) in services.rows(workspace, "select item_id from item_enrichment where generated")
    }
    assert enriched <= {item for item in before if after[item] != before[item]}
    for item, card in after.items():
        assert [line for line in card.splitlines() if not line.startswith("generated ")] == before[
            item
        ].splitlines()


def test_judge_scores_stand_apart_from_viewing_metrics(built, movies, endpoint):
    endpoint.respond = lambda request: completion(str(len(request.texts["item"]) % 2))
    workspace = services.build(services.configure(movies, llm={"judge_sample": 4}))
    counts = "select listed, count(distinct user_id), count(label) from judge_scores group by 1 order by 1"
    assert services.rows(workspace, counts) == [(False, 4, 20), (True, 4, 20)]
    assert all("viewed: " in request.texts["profile"] for request in endpoint.received)
    for table in ("metrics", "recommendations"):
        assert services.rows(workspace, f"from {table} order by all") == services.rows(
            built, f"from {table} order by all"
        )
    assert (
        "model-labelled by mock"
        in (workspace.store.reports / str(services.CUTOFF) / "index.html").read_text()
    )


def test_a_failed_side_job_leaves_the_lists_standing(built, movies, endpoint):
    endpoint.respond = lambda request: error(401)
    workspace = services.build(services.configure(movies, llm={"enrich": True}), up_to=["item_cards"])
    _, tables = open_cutoff(workspace.project, workspace.store, services.CUTOFF, ["item_enrichment"])
    assert "OPENAI_API_KEY" in tables["item_enrichment"].problems["enough_answers"]
    assert services.rows(workspace, "from item_cards") == services.rows(built, "from item_cards")


def test_the_estimate_is_near_what_is_sent(news, endpoint):
    workspace = services.build(news, NEWS_CUTOFF, up_to=["llm_labels"])
    db, _ = open_cutoff(workspace.project, workspace.store, NEWS_CUTOFF, ["catalog", "users"])
    define_as_of(db, workspace.project, NEWS_CUTOFF)
    [line] = estimate_lines(db, workspace.project, workspace.store, NEWS_CUTOFF)
    assert f"about {len(endpoint.received)} calls" in line and "within the budget" in line
