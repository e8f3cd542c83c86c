import numpy as np
import pytest

from recsys_dagster.evaluation.scorecard import Metrics, Scorecard
from recsys_dagster.project import load_project
from recsys_dagster.ranking.gate import Gate
from recsys_dagster.ranking.trained import TrainedRanker
from recsys_dagster.report.lead import lead_of
from recsys_dagster.report.results import Results
from recsys_dagster.statistics.ranking_metrics import UserMetrics
from recsys_dagster.store import connect
from tests import services

PAIRS = [("served", "popularity"), ("served", "cosine")]


@pytest.fixture(scope="module")
def verdict_on(tmp_path_factory):
    folder = tmp_path_factory.mktemp("verdict")
    project = load_project(services.event_log(folder, catalogue=False))

    def scores(users, lifts):
        random = np.random.default_rng(0)
        shared = random.random(users) / 2
        noisy = {
            name: shared + lift + random.normal(0, 0.02, users) * bool(lift) for name, lift in lifts.items()
        }
        return {name: UserMetrics(values, values, values) for name, values in noisy.items()}

    def verdict_on(lifts, users=200, in_a_slice=None, served_order="ranker"):
        db, card = connect(project), Scorecard()
        db.execute("create table list_health (system text)")
        ranker = TrainedRanker(trained=True, model_id="", gate=Gate(True, served_order, ""))
        card.add(scores(users, lifts), 10, pairs=PAIRS)
        card.add(scores(users, in_a_slice or lifts), 10, slice_name="genre:Drama", pairs=PAIRS)
        card.write(db)
        return lead_of(Results(db, "all"), Metrics(), ranker, services.LAST_DAY)

    return verdict_on


@pytest.mark.parametrize(
    ("lifts", "headline"),
    [
        ({"served": 0.2, "popularity": 0.1, "cosine": 0}, "The lists are better than a popularity list."),
        ({"served": 0.1, "popularity": 0, "cosine": 0.2}, "The lists are worse than text similarity alone."),
        (
            {"served": 0.1, "popularity": 0.1},
            "The lists are not clearly better or worse than a popularity list.",
        ),
    ],
)
def test_the_verdict_is_against_the_strongest_simple_order(verdict_on, lifts, headline):
    assert verdict_on(lifts).headline == headline


@pytest.mark.parametrize("users", [1, 5])
def test_a_few_users_prove_nothing(verdict_on, users):
    verdict = verdict_on({"served": 0.3, "popularity": 0}, users)
    assert verdict.word == "unclear" and "inf" not in " ".join(verdict.details)


def test_a_slice_that_got_worse_is_counted_beside_a_good_verdict(verdict_on):
    verdict = verdict_on({"served": 0.1, "popularity": 0}, in_a_slice={"served": 0, "popularity": 0.1})
    assert verdict.word == "better" and "1 of 1 slices" in verdict.details[1]


def test_a_held_back_ranker_is_said_so(verdict_on):
    verdict = verdict_on({"served": 0, "popularity": 0, "ranker": -0.1}, served_order="popularity_h")
    assert verdict.word == "simple" and "the ranker would have scored" in verdict.details[0]
