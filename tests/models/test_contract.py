"""What every model promises."""

import numpy as np
import pytest
from pydantic import ValidationError

from recsys_dagster.dataset.pairs import Pairs
from recsys_dagster.models.base import Model
from recsys_dagster.retrieval.routes import built_in
from tests import services
from tests.engine import ROUTES, everyone

WITH_FEEDBACK = ["favourites", "starts"]


@pytest.fixture(scope="module")
def dataset(request, dataset, habits_dataset):
    return habits_dataset if getattr(request, "param", None) in WITH_FEEDBACK else dataset


@pytest.fixture(scope="module")
def model(request, built, habits, dataset):
    route = built_in((habits if request.param in WITH_FEEDBACK else built).project)[request.param][0]
    return route.kind.fit(dataset, route.settings)


def scores(model, dataset):
    batch, count = everyone(dataset), len(dataset.titles)
    every = np.tile(np.arange(count, dtype=np.int32), len(batch))
    return model.score(batch, Pairs.of_lengths(np.full(len(batch), count), every))


def kinds(parent):
    return {kind for child in parent.__subclasses__() for kind in (kinds(child) or {child})}


def every_model():
    names = [*ROUTES, *WITH_FEEDBACK]
    return pytest.mark.parametrize(
        ("model", "dataset"), [(name, name) for name in names], indirect=True, ids=names
    )


def test_every_model_is_tested(built, habits):
    tested = {built_in(built.project)[name][0].kind for name in ROUTES}
    assert tested | {built_in(habits.project)[name][0].kind for name in WITH_FEEDBACK} >= kinds(Model)


@every_model()
def test_it_scores_any_pair_and_tells_titles_apart(model, dataset):
    found = scores(model, dataset)
    assert found.shape == (len(dataset.users) * len(dataset.titles),)
    assert not np.isinf(found).any()
    assert np.nanstd(found) > 0


@every_model()
def test_fitting_again_and_loading_give_the_same_scores(model, dataset):
    for copy in (type(model).fit(dataset, model.settings), type(model).load(model.save())):
        assert copy.settings == model.settings
        np.testing.assert_array_equal(scores(copy, dataset), scores(model, dataset))


@every_model()
def test_its_settings_are_typed(model):
    with pytest.raises(ValidationError):
        type(model).settings_type(**model.settings.model_dump(), misspelt=1)


def test_the_stored_models_are_those_of_the_cutoff(built, dataset):
    stored = dict(services.rows(built, "select route, saved from model_arrays"))
    assert {"popularity", "people", "covisitation", "new", "text"} < set(stored)
    [route] = built_in(built.project)["covisitation"]
    fresh = route.kind.fit(dataset, route.settings)
    np.testing.assert_array_equal(
        scores(route.kind.load(stored["covisitation"]), dataset), scores(fresh, dataset)
    )
    assert services.rows(built, "select list(series order by title_code) from model_titles") == [
        (dataset.titles.ids.tolist(),)
    ]
