import pytest

from recsys_dagster.errors import UserError
from recsys_dagster.llm.rubric import load_rubric
from recsys_dagster.onboarding.simulation.news import write_news
from recsys_dagster.project import load_project
from tests import services


def own_rubric(folder, text, name="interest.toml"):
    (folder / name).write_text(text)
    return load_rubric(load_project(services.configure(write_news(folder), llm={"rubrics": "."})), "interest")


def test_keys_that_are_left_out_stay_as_built_in(tmp_path):
    local = own_rubric(tmp_path, "[local]\nthreshold = 3").local
    assert local.threshold == 3 and local.questions and local.ordinary_items


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("rubrik = 'x'", "rubrik"),
        ("prompt = 'Say 1 or 0.'", "{rubric}"),
        ("version = ", "line 1"),
        ("local = 3", "interest.toml"),
        ("rubric = 'Only sport.'", "reads only the [local] table"),
    ],
)
def test_a_faulty_file_is_named(tmp_path, text, words):
    with pytest.raises(UserError, match=r"interest\.toml") as raised:
        own_rubric(tmp_path, text + "\n")
    assert words in str(raised.value)


def test_a_misnamed_file_is_not_passed_over(tmp_path):
    with pytest.raises(UserError, match="holds none of"):
        own_rubric(tmp_path, "", name="intrest.toml")
