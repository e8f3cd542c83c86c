"""Each route on a dataset whose answer is plain to see. The dataset is in conftest.py."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import eye_array


@pytest.mark.parametrize(
    ("kind", "user", "first"),
    [
        ("popularity", "ripley", "hit"),
        ("covisitation", "ripley", "aliens"),
        ("covisitation", "romantic", "casablanca"),
        ("next", "ripley", "aliens"),
        ("ease", "ripley", "aliens"),
        ("ease", "romantic", "casablanca"),
        ("factorisation", "ripley", "aliens"),
        ("factorisation", "romantic", "casablanca"),
    ],
)
def test_the_first_proposal(toy, kind, user, first):
    assert toy.names(toy.search(kind, user)[1].pairs.titles)[0] == first


@pytest.mark.parametrize(
    ("kind", "user", "titles"),
    [
        ("new", "ripley", ["fresh"]),
        ("people", "ripley", ["gladiator"]),
        ("people", "romantic", []),
        ("genres", "ripley", ["aliens"]),
        ("covisitation", "passer_by_0", []),
        ("vectors", "ripley", []),
    ],
)
def test_all_the_proposals_leave_out_what_is_banned_or_unreleased(toy, kind, user, titles):
    assert toy.names(toy.search(kind, user)[1].pairs.titles) == titles


@pytest.mark.parametrize(
    ("years_since_release", "titles"),
    [(0.5, {"fresh", "gladiator"}), (3, {"fresh"}), (-0.5, {"fresh"}), (np.nan, {"fresh"})],
)
def test_an_unviewed_title_with_no_date_of_arrival_is_new_if_its_release_is(toy, years_since_release, titles):
    before, is_undated = toy.dataset.titles, np.array(toy.titles) == "gladiator"
    undated = replace(
        before,
        age=np.where(is_undated, np.nan, before.age),
        release_age=np.where(is_undated, years_since_release * 365 / before.horizon_days, np.nan),
    )
    _, found = replace(toy, dataset=replace(toy.dataset, titles=undated)).search("new", "ripley")
    assert set(toy.names(found.pairs.titles)) == titles


@pytest.mark.parametrize(("kind", "shared"), [("people", "Scott"), ("genres", "scifi")])
def test_the_evidence_names_what_is_shared(toy, kind, shared):
    route, found = toy.search(kind, "ripley")
    evidence = route.evidence(toy.batch("ripley"), found.pairs)
    assert toy.names(evidence.viewed) == ["alien"]
    assert route.shared_names.take(evidence.shared).to_pylist() == [shared]


def test_cosine_is_the_dot_product_of_unit_vectors(toy):
    assert toy.batch("moody").user_vectors("mood")[0] == pytest.approx([0.8, 0.6])
    _, found = toy.search("vectors", "moody")
    assert toy.names(found.pairs.titles) == ["mood_same", "mood_near", "mood_unlike"]
    assert found.score(found.pairs) == pytest.approx([1, 0.6, 0], abs=1e-6)


@pytest.mark.parametrize(("half_life", "older_weight"), [(np.inf, 1), (4, 1 / 2), (1, 1 / 16), (1e-3, 0)])
def test_a_user_vector_is_the_decayed_mean(toy, half_life, older_weight):
    """The user viewed (0, 1) four horizons before (-0.6, 0.8)."""
    batch = replace(toy, dataset=replace(toy.dataset, half_life=half_life)).batch("changed")
    total = older_weight * np.array([0, 1]) + [-0.6, 0.8]
    assert batch.user_vectors("mood")[0] == pytest.approx(total / np.linalg.norm(total), abs=1e-6)


def test_viewed_next_knows_the_order_and_covisitation_does_not(toy):
    """Every fan viewed alien, and then aliens."""
    alien, aliens = toy.titles.index("alien"), toy.titles.index("aliens")
    ahead, together = (toy.search(kind, "ripley")[0].model.links for kind in ("next", "covisitation"))
    assert ahead[alien, aliens] > 0 == ahead[aliens, alien]
    assert together[alien, aliens] > 0 < together[aliens, alien]


@pytest.mark.parametrize("kind", ["ease", "covisitation", "next"])
def test_a_reason_names_a_close_title_unless_the_genres_disagree(toy, kind):
    route, found = toy.search(kind, "ripley")
    assert toy.names(route.evidence(toy.batch("ripley"), found.pairs).viewed[:1]) == ["alien"]
    titles = toy.dataset.titles
    apart = replace(titles.genres, matrix=eye_array(len(titles), format="csr"))
    batch = replace(toy, dataset=replace(toy.dataset, titles=replace(titles, genres=apart))).batch("ripley")
    assert (route.evidence(batch, found.pairs).viewed == -1).all()


def test_a_title_that_nobody_has_viewed_borrows_the_audience_of_its_genre(toy):
    titles, codes = (
        toy.dataset.titles,
        [toy.titles.index({"fresh": "alien"}.get(one, one)) for one in toy.titles],
    )
    as_scifi = replace(titles, genres=replace(titles.genres, matrix=titles.genres.matrix[codes]))
    factors = (
        replace(toy, dataset=replace(toy.dataset, titles=as_scifi))
        .search("factorisation", "ripley")[0]
        .model.factors
    )
    unviewed, same, other = (factors[toy.titles.index(name)] for name in ("fresh", "alien", "amelie"))
    assert unviewed @ same > 0.5 > unviewed @ other
