import json
import shutil

import numpy as np
import pytest
from sklearn.metrics import ndcg_score

from recsys_dagster.onboarding.simulation.news import NEWS_CUTOFF
from recsys_dagster.store.reading import open_cutoff
from recsys_dagster.upkeep.forgetting import forget
from tests import services
from tests.llm.endpoints import completion, label_of, sensible


def rows(workspace, sql):
    return services.rows(workspace, sql, NEWS_CUTOFF)


def about(workspace, asset):
    return open_cutoff(workspace.project, workspace.store, NEWS_CUTOFF, [asset])[1][asset]


def test_the_ranker_learns_from_training_users_and_is_scored_on_the_others(news, endpoint):
    workspace = services.build(
        services.configure(news, users={"generate": 25}, labels={"candidates": 30}), NEWS_CUTOFF
    )
    assert rows(workspace, "select count(*), count(distinct user_id) from recommendations") == [(250, 25)]
    assert about(workspace, "ranker").figures["features"] == 2 * 32 + 1

    held_out = rows(
        workspace,
        """select list(label), list(-rank), list(cosine) from llm_labels join reserve using (user_id, item_id)
        anti join training_set using (user_id) group by user_id""",
    )
    scored = [user for user in held_out if any(user[0])]
    measured = dict(rows(workspace, "select system, value from metrics where metric = 'ndcg@10'"))
    for system, order in (("ranker", 1), ("cosine", 2)):
        expected = np.mean([ndcg_score([user[0]], [user[order]], k=10) for user in scored])
        assert measured[system] == pytest.approx(expected)
    assert measured["served"] == measured["ranker"] > measured["cosine"]
    figures = about(workspace, "metrics").figures
    assert (figures["held_out_users"], figures["no_positive"]) == (len(held_out), len(held_out) - len(scored))
    assert rows(workspace, "select 0 < low and high < 1 from metrics where metric = 'candidate_recall'") == [
        (True,)
    ]
    assert "real readers" in (workspace.store.reports / str(NEWS_CUTOFF) / "index.html").read_text()

    # Opposite labels for the held-out users change no list.
    lists = rows(workspace, "from recommendations")
    tested = {profile for (profile,) in rows(workspace, "select profile from readers where split = 'test'")}
    endpoint.respond = lambda request: completion(
        str(label_of(request.texts) ^ (request.texts["profile"] in tested))
    )
    shutil.rmtree(workspace.store.records / "llm_replies")
    workspace.store.path("llm_labels", NEWS_CUTOFF).unlink()
    services.build(services.configure(news, runtime={"threads": 1}), NEWS_CUTOFF, up_to=["metrics"])
    assert rows(workspace, "from recommendations") == lists
    assert dict(rows(workspace, "select system, value from metrics where metric = 'ndcg@10'")) != measured


@pytest.mark.parametrize(("label", "counted"), [("0", "no_positive"), ("1", "only_positives")])
def test_labels_that_are_all_alike_give_cosine_order_and_are_counted(news, endpoint, label, counted):
    endpoint.respond = lambda request: completion(label)
    workspace = services.build(news, NEWS_CUTOFF)
    assert rows(
        workspace, "select bool_and(rank = text_rank) from reserve join candidates using (user_id, item_id)"
    ) == [(True,)]
    figures = about(workspace, "metrics").figures
    assert figures[counted] == figures["held_out_users"] > 0


def test_own_profiles_with_ages_views_and_a_cap(news, endpoint):
    folder = news.parent
    (folder / "users.csv").write_text(
        "id,age,bio\n007,40,I love football\n7,12,I love rugby\nblank,40,\nx,40,Tennis\n"
    )
    (folder / "views.csv").write_text("id,article,day\n007,a1,2025-03-02\nviewer,a1,2025-03-02\n")
    (folder / "articles.csv").write_text(
        "article_id,edition,headline,summary,section,published,rating\n"
        "a1,web,football,goal,sport,2025-03-01,0\na2,web,rugby,try,sport,2025-03-01,18\n"
        "a3,web,taxes,rise,money,2025-03-01,0\na4,web,future,later,money,2025-04-20,0\n"
    )
    shutil.rmtree(folder / ".recsys")
    services.configure(
        news,
        users={"generate": None, "path": "users.csv", "key": "id", "age": "age", "profile": ["bio"]},
        views={"path": "views.csv", "user": "id", "item": "article", "time": "day"},
        items={"min_age": "rating"},
        labels={"max_users": 2, "interactions": True},
    )
    workspace = services.build(news, NEWS_CUTOFF)
    assert dict(
        rows(workspace, "select user_id, list_sort(list(item_id)) from recommendations group by 1")
    ) == {
        "007": ["a2", "a3"],
        "7": ["a1", "a3"],
        "blank": ["a1", "a2", "a3"],
        "viewer": ["a3"],
        "x": ["a1", "a2", "a3"],
    }
    assert rows(workspace, "select list_sort(list(item_id)) from default_list") == [(["a1", "a3"],)]
    assert len({request.texts["profile"] for request in endpoint.received}) == 2
    assert about(workspace, "ranker").figures["features"] == 4 * 32 + 1


def test_lists_are_published_and_a_reader_can_be_forgotten(news, endpoint):
    endpoint.respond = sensible
    workspace = services.build(services.configure(news, publish={"path": "out"}), NEWS_CUTOFF)
    assert json.loads(next((news.parent / "out").rglob("manifest.json")).read_text())["users"] == 8

    recorded = f"select count(distinct user_id) from '{workspace.store.records}/llm_replies/*.parquet'"
    forget(workspace.project, workspace.store, "reader-0003")
    endpoint.take()
    services.build(news, NEWS_CUTOFF)
    assert (
        rows(workspace, recorded)
        == rows(workspace, "select count(distinct user_id) from recommendations")
        == [(7,)]
    )
    assert endpoint.take() == []


def test_the_cap_on_genres_binds_here_too(news, endpoint):
    endpoint.respond = sensible
    most = """select max(n) from (
        select count(*) as n from recommendations join titles using (series) group by user_id, genres)"""
    services.configure(news, list_size=3, items={"genre": "section"}, labels={"candidates": 40})
    assert rows(services.build(news, NEWS_CUTOFF, up_to=["recommendations"]), most) > [(1,)]
    services.configure(news, ranking={"max_per_genre": 1})
    assert rows(services.build(news, NEWS_CUTOFF, up_to=["recommendations"]), most) == [(1,)]
