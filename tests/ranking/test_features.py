from datetime import timedelta
from types import SimpleNamespace

import numpy as np
import pytest

from recsys_dagster.errors import UserError
from recsys_dagster.ranking.features import FeatureTable, all_features, features_of
from recsys_dagster.ranking.features.catalogue import faded
from recsys_dagster.retrieval.merge import retrieve
from recsys_dagster.retrieval.routes import routes_of
from tests import services
from tests.engine import about, everyone, timeline_of, with_ranking


def values_at(workspace, cutoff):
    """Return every feature that the project could use, by name, for all candidates of an earlier cutoff."""
    project = workspace.project
    with timeline_of(workspace) as timeline:
        dataset = timeline.dataset(cutoff)
    routes, batch = routes_of(project), everyone(dataset)
    for route in routes:
        route.fit(dataset, len(batch))
    features = [feature for feature in all_features(project) if feature.when(project)]
    values = FeatureTable(features, dataset.titles)(batch, retrieve(routes, batch))
    return {feature.name: row for feature, row in zip(features, values, strict=True)}


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_every_feature_computes_and_is_missing_only_where_it_says_so(built):
    values = values_at(built, services.CUTOFF)
    defined = all_features(built.project)
    assert len({feature.name for feature in defined}) == len(defined)
    for feature in (feature for feature in defined if feature.when(built.project)):
        row = values[feature.name]
        assert np.isfinite(row).any() and not np.isinf(row).any(), feature.name
        assert not (feature.missing.startswith("Never") and np.isnan(row).any()), feature.name


def test_a_catalogue_trait_counts_from_that_of_what_is_viewed_and_fades_with_viewers():
    viewers = np.array([0, 10, 90, 0])
    titles = SimpleNamespace(viewing=SimpleNamespace(viewers=viewers, popularity={"4h": viewers}))
    values = faded(titles, lambda _: np.array([11, 11, 1, np.nan]))  # the mean over views is 2
    assert values == pytest.approx([9, 4.5, -0.1, np.nan], nan_ok=True)


def test_days_left_is_missing_before_the_oldest_dump(built):
    oldest = services.TINY.date_of(services.TINY.dump_days[0])
    assert np.isnan(values_at(built, oldest - timedelta(days=1))["days_left"]).all()
    assert np.nanmin(values_at(built, oldest)["days_left"]) > 0


def test_training_sees_the_values_that_were_served(built_copy, tmp_path):
    """The gate's rows replay the cutoff one horizon back. Here that cutoff is also served, and logged."""
    earlier = services.CUTOFF - timedelta(days=built_copy.project.horizon_days)
    features = about(built_copy, "training_set").features
    columns = ", ".join(f'"{name}"' for name in features)
    replayed = services.rows(
        built_copy, f"select user_id, series, {columns} from gate_rows where cutoff = '{earlier}'"
    )

    file = services.configure(built_copy.project.file, publish={"path": str(tmp_path / "out")})
    serving = services.build(file, earlier, up_to=["recommendations"])
    served = services.rows(serving, f"select user_id, series, {columns} from listed_features", earlier)
    served = {row[:2]: row[2:] for row in served}

    users = {row[0] for row in replayed}
    both = [row for row in replayed if row[:2] in served]
    assert len(both) == sum(user in users for user, _ in served) > 100
    ours, theirs = (
        np.array([row[2:] for row in both], float),
        np.array([served[row[:2]] for row in both], float),
    )
    for place, name in enumerate(features):
        np.testing.assert_allclose(ours[:, place], theirs[:, place], rtol=1e-4, atol=1e-5, err_msg=name)


def test_features_are_chosen_by_family_or_name(built):
    def names(**settings):
        return {feature.name for feature in features_of(with_ranking(built.project, **settings))}

    defined = [feature for feature in all_features(built.project) if feature.when(built.project)]
    default = {feature.name for feature in defined if feature.default}
    assert names() == default
    assert names(without=("user",)) == default - {f.name for f in defined if f.family == "user"}
    assert names(features=[feature.name for feature in defined]) == {feature.name for feature in defined}
    with pytest.raises(UserError, match=r"'interactions'.*interaction"):
        names(without=("interactions",))
    with pytest.raises(UserError, match="no feature"):
        names(features=("user",), without=("user",))
