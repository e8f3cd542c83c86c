"""What every route promises, whether or not it is on by default."""

import pickle
from datetime import timedelta

import numpy as np
import pytest

from recsys_dagster.errors import UserError
from recsys_dagster.project import load_project
from recsys_dagster.project.ranking import Retrieval
from recsys_dagster.retrieval.merge import NOT_FOUND, Candidates, retrieve
from recsys_dagster.retrieval.routes import built_in, routes_of
from tests import services
from tests.engine import ROUTES, everyone, per_user, timeline_of

DEPTH = 6


def with_every_route(project):
    return project.model_copy(update={"retrieval": Retrieval(routes=dict.fromkeys(ROUTES, DEPTH))})


def fitted(routes, dataset):
    for route in routes:
        route.fit(dataset, len(dataset.users))
    return routes


@pytest.fixture(scope="module", params=ROUTES)
def route(request, built, dataset):
    return fitted(built_in(built.project)[request.param], dataset)[0]


def test_every_route_is_tested(built):
    """The two that need grades or repeats are in pipeline/test_feedback.py."""
    assert set(built_in(built.project)) == {*ROUTES, "favourites", "starts"}


@pytest.mark.parametrize("depth", [1, DEPTH, 1500])
def test_proposals_are_unseen_playable_distinct_and_within_depth(route, dataset, depth):
    batch = everyone(dataset)
    pairs = route.search(batch, depth).pairs
    assert pairs.user_count == len(batch)
    assert 0 < pairs.lengths.max() <= depth
    assert dataset.titles.offers.allowed[batch.audience[pairs.rows], pairs.titles].all()
    for proposed, seen in zip(per_user(pairs), per_user(batch.history), strict=True):
        assert len(set(proposed) - set(seen)) == len(proposed)


def test_a_deeper_search_only_adds(route, dataset):
    shallow, deep = (per_user(route.search(everyone(dataset), depth).pairs) for depth in (2, DEPTH))
    assert shallow == [titles[:2] for titles in deep]


def test_it_scores_its_own_proposals_and_anyone_elses(route, dataset):
    batch = everyone(dataset)
    found = route.search(batch, DEPTH)
    assert np.isfinite(found.score(found.pairs)).all()
    others = found.score(batch.history)
    assert others.shape == (len(batch.history),)
    assert not np.isinf(others).any()


def test_a_pickled_copy_answers_alike(route, dataset):
    copy, batch = pickle.loads(pickle.dumps(route)), everyone(dataset)
    ours, theirs = route.search(batch, DEPTH), copy.search(batch, DEPTH)
    assert per_user(ours.pairs) == per_user(theirs.pairs)
    assert ours.score(ours.pairs).tolist() == theirs.score(theirs.pairs).tolist()


def test_a_user_gets_the_same_titles_in_any_batch(route, dataset):
    codes = dataset.users.traits["code"][::7]
    together = per_user(route.search(everyone(dataset), DEPTH).pairs)
    assert per_user(route.search(dataset.batch(codes), DEPTH).pairs) == together[::7]


def test_its_evidence_is_from_the_history(route, dataset):
    batch = everyone(dataset)
    pairs = route.search(batch, DEPTH).pairs
    evidence = route.evidence(batch, pairs)
    assert (evidence is not None) == ("{viewed}" in route.reason)
    if evidence:
        named = evidence.viewed >= 0
        assert named.any()
        assert batch.seen.toarray()[pairs.rows[named], evidence.viewed[named]].all()


def test_before_the_first_view_no_route_fails_and_lists_are_still_full(built):
    with timeline_of(built) as timeline:
        dataset = timeline.dataset(services.TINY.start - timedelta(days=1))
    assert not dataset.users.lengths.any()
    routes = fitted(routes_of(with_every_route(built.project)), dataset)
    assert retrieve(routes, everyone(dataset)).pairs.lengths.min() >= built.project.list_size
    assert len(retrieve(routes, dataset.batch(np.zeros(0, np.int32))).pairs) == 0


@pytest.mark.parametrize(
    ("removed", "absent"),
    [
        ({"items": {"people": None}}, {"people"}),
        ({"items": {"genre": None}}, {"genres"}),
        ({"items": {"title": None, "card": None}}, {"text"}),
        ({"items": {"vectors": ["avg_mood_tag"]}}, {"avg_fingerprint"}),
        ({"items": None}, {"people", "genres", "text", "avg_mood_tag", "avg_fingerprint"}),
    ],
)
def test_a_route_is_absent_when_its_input_is(built, tmp_path, removed, absent):
    file = tmp_path / "project.toml"
    file.write_text(built.project.file.read_text())
    full, less = (
        {route.name for route in routes_of(with_every_route(project))}
        for project in (built.project, load_project(services.configure(file, **removed)))
    )
    assert full - less == absent


def test_a_misspelt_route_gets_a_suggestion(built):
    with pytest.raises(UserError, match=r"'factorization'.*factorisation"):
        routes_of(built.project.model_copy(update={"retrieval": Retrieval(routes={"factorization": 5})}))


def test_the_merge_keeps_every_routes_rank_and_score(built, dataset):
    routes, batch = fitted(routes_of(with_every_route(built.project)), dataset), everyone(dataset)
    merged, union = retrieve(routes, batch), set()
    keys = list(zip(merged.pairs.rows.tolist(), merged.pairs.titles.tolist(), strict=True))
    for route, depth in routes.items():
        found = route.search(batch, depth)
        ranks = {
            (user, title): rank
            for user, titles in enumerate(per_user(found.pairs))
            for rank, title in enumerate(titles, 1)
        }
        union |= set(ranks)
        assert merged.ranks[route.name].tolist() == [ranks.get(key, NOT_FOUND) for key in keys]
        np.testing.assert_allclose(merged.scores[route.name], found.score(merged.pairs), rtol=1e-6)
    assert keys == sorted(union)

    codes = batch.users.traits["code"]
    rows = merged.to_rows(codes)
    read = Candidates.from_rows({name: rows[name].to_numpy() for name in rows.column_names}, codes)
    assert per_user(read.pairs) == per_user(merged.pairs)
    np.testing.assert_equal(
        [read.scores, read.ranks, read.items], [merged.scores, merged.ranks, merged.items]
    )


@pytest.mark.parametrize("space", ["text", "Popularity", "user_id"])
def test_a_vector_column_cannot_take_another_routes_name(built, tmp_path, space):
    file = tmp_path / "project.toml"
    file.write_text(built.project.file.read_text())
    with pytest.raises(UserError, match=space):
        routes_of(load_project(services.configure(file, items={"vectors": [space]})))
