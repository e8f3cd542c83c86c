"""The default model, for real."""

import json

import pytest

from recsys_dagster.errors import UserError
from recsys_dagster.llm.interests import interests_in
from recsys_dagster.llm.judge import Request, judge_for
from recsys_dagster.llm.rubric import load_rubric
from recsys_dagster.onboarding.simulation.news import write_news
from recsys_dagster.project import load_project
from recsys_dagster.sources.generated_profiles import HOBBIES, SKILLS_BY_JOB, generate_profiles
from tests import services

FAN = "bio: I am a plumber. At weekends I love watching football, but I have no time for business."
BANKER = "job: accountant\nskills: finance, business"
# Neither names its subject, so matching words would not do.
MATCH = (
    "title: Arsenal beat Chelsea 2-0\ndescription: Two late goals lift the Gunners to the top of the league."
)
RATES = "title: Bank raises rates again\ndescription: Shares fell as lenders warned of lower profits."


@pytest.fixture
def project(tmp_path):
    return load_project(write_news(tmp_path))


def answers(project, job, *pairs):
    kept = []
    judge_for(project, job).answer([Request("", None, "", *pair) for pair in pairs], kept.extend)
    return {(request.profile, request.item): reply for request, reply in kept}


def test_it_matches_readers_and_articles_alone_as_among_others(project):
    pairs = [(FAN, MATCH), (FAN, RATES), (BANKER, MATCH), (BANKER, RATES)]
    unreadable = [
        (FAN, "title: 日銀が金利を引き上げ、株価は大きく下落した"),
        ("bio: 野球が好き", MATCH),
        (FAN, "title: Команда выиграла матч в середине сезона"),
    ]
    replies = answers(project, "interest", *pairs, *unreadable)
    assert [json.loads(replies[pair].answer)["label"] for pair in pairs] == [1, 0, 0, 1]
    assert json.loads(replies[FAN, MATCH].raw_response)["closest_interest"] == "football"
    assert {(replies[pair].status, replies[pair].answer) for pair in unreadable} == {("unreadable", None)}

    one_thread = load_project(services.configure(project.file, runtime={"threads": 1}))
    assert answers(one_thread, "interest", (BANKER, RATES))[BANKER, RATES] == replies[BANKER, RATES]


def test_it_writes_the_four_fields(project):
    fields = json.loads(answers(project, "enrichment", (None, MATCH))[None, MATCH].answer)
    assert list(fields) == ["description", "tags", "themes", "mood"] and "Arsenal" in fields["description"]


def test_a_missing_model_is_named(project):
    with pytest.raises(UserError, match=r"\[llm\] local_model './nowhere'"):
        judge_for(
            load_project(services.configure(project.file, llm={"local_model": "./nowhere"})), "interest"
        )


@pytest.mark.parametrize(
    ("profile", "interests"),
    [
        (FAN, ["plumber", "football"]),
        ("name: Ann Golf\nhobbies: Jazz|motor racing; hip-hop", ["jazz", "motor racing", "hip hop"]),
        ("I don’t like golf or tennis. Chess is great!\ndislikes: rugby", ["chess"]),
    ],
)
def test_interests_of_free_text(project, profile, interests):
    assert interests_in(profile, load_rubric(project, "interest").local) == interests


def test_generated_profiles_are_seeded_and_hang_together(project):
    profiles, rubric = generate_profiles(40), load_rubric(project, "interest").local
    assert generate_profiles(10) == profiles[:10]
    assert len(set(profiles["profile"].to_pylist())) == 40
    for profile in profiles["profile"].to_pylist():
        job, *others = interests_in(profile, rubric)
        assert (
            len(others) == 4 and set(others[:2]) < set(SKILLS_BY_JOB[job]) and set(others[2:]) < set(HOBBIES)
        )
