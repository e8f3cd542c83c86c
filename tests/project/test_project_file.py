import re
from pathlib import Path

import pytest

from recsys_dagster.errors import UserError
from recsys_dagster.project import load_project
from recsys_dagster.project.reference import keys_of, manual_page, section_of, sections

PAGE = Path(__file__).parents[2] / "docs" / "project-file.md"
SOUND = re.search(r"```toml\n(.*?)```", manual_page(), re.DOTALL)[1]
ITEMS = '\n[items]\npath = "items.csv"\n'
COSINE_ARM_WITHOUT_TEXT = """
[retrieval]
routes = { text = 0 }
[publish]
path = "lists"
[experiment]
name = "e"
start = 2024-02-01
arms = [{ name = "a", share = 0.5, system = "cosine" }, { name = "b", share = 0.5, system = "ranker" }]
"""

FAULTS = [
    (SOUND.replace("timezone", "timzone"), "unknown key 'timzone'. Did you mean 'timezone'?"),
    (SOUND.replace("user =", "usr ="), "unknown key 'usr' in [views]. Did you mean 'user'?"),
    (SOUND.replace("[views]", "[Views]"), "Did you mean 'views'?"),
    (SOUND + "horizon_days = 3", "It belongs at the top"),
    (SOUND + 'min_age = "age"', "It belongs in [items]"),
    ('file = "x"\n' + SOUND, "unknown key 'file'"),
    (SOUND.replace('user = "user_id"', ""), "[views] user is missing"),
    (SOUND.replace("Europe/London", "Europe/Londres"), "such as 'Europe/London'"),
    (SOUND.replace("2024-01-01", '"1/1/2024"'), "first_cutoff should be a date"),
    (SOUND.replace("2024-01-01", "0001-01-01"), "greater than or equal to 1971-01-01"),
    ("list_size = 100000\n" + SOUND, "list_size: it should be less than or equal to 500"),
    (SOUND + 'last_time = "t"', "[views]: set exactly one of time"),
    (SOUND + 'encoding = "klingon"', "[views] encoding: 'klingon' is not an encoding"),
    (SOUND.replace("views/*", "C:\\data\\*"), "forward slashes"),
    (SOUND.split("[views]")[0], "[views] is missing"),
    ('items = "items.csv"\n' + SOUND, "items is a section"),
    (SOUND + ITEMS + "key = 3", "[items] key should be a name in quotes"),
    (SOUND + ITEMS + 'key = ["a", "b"]', "[items] key has 2, [views] item has 1"),
    (SOUND + ITEMS + 'key = "a"\noffer = "o"', "offer needs offer_order"),
    (SOUND + ITEMS + 'key = "a"\noffer_order = ["o"]', "offer_order needs offer"),
    (SOUND + '[users]\ngenerate = 5\npath = "u.csv"', "leave out path"),
    (SOUND + '[labels]\nsource = "llm"', "needs [users] with profile or generate"),
    (SOUND + "[exposure]\nweigh_training = true", "needs [impressions] position"),
    (SOUND + ITEMS + 'key = "a"\ntitle = "t"\n' + COSINE_ARM_WITHOUT_TEXT, "needs the text route"),
    (SOUND + 'rating = "stars"', "rating needs rating_grades"),
    (SOUND + 'rating = "stars"\nrating_grades = [5, 3]', "rating_grades must rise"),
    (SOUND + "watched_grades = [0.5]", "watched_grades needs watched"),
    (SOUND + 'watched = "seconds"\nwatched_per_duration = 60', "needs [items] duration"),
    (SOUND + 'action = "event"', "action needs actions"),
    (SOUND + 'action = "event"\nactions = { love = 4 }', "less than or equal to 3"),
    (SOUND + "[ranking]\nrest_days = 3", "rest_days needs repeats"),
    ('ready_file = "done"\n' + SOUND, "ready_file needs {date}"),
]


@pytest.mark.parametrize(("text", "cause"), FAULTS, ids=[cause for _, cause in FAULTS])
def test_a_fault_gets_one_line_with_its_cause(tmp_path, text, cause):
    (tmp_path / "project.toml").write_text(text)
    with pytest.raises(UserError, match=r"\A.*project\.toml.*\Z") as refused:
        load_project(tmp_path / "project.toml")
    assert cause in str(refused.value)


def test_a_missing_project_file_is_named(tmp_path):
    with pytest.raises(UserError, match=r"nowhere\.toml: No such file"):
        load_project(tmp_path / "nowhere.toml")


def test_a_file_saved_on_windows_loads(tmp_path):
    (tmp_path / "project.toml").write_text(SOUND, encoding="utf-8-sig", newline="\r\n")
    assert load_project(tmp_path / "project.toml").views.item == ("film_id",)


def test_every_key_says_what_it_means():
    keys = [(name, key, field) for name, section in sections() for key, field in keys_of(section).items()]
    assert [
        (name, key) for name, key, field in keys if not field.description and not section_of(field.annotation)
    ] == []


def test_the_manual_is_in_step_with_the_code():
    regenerate = "python -m recsys_dagster.project.reference > docs/project-file.md"
    assert PAGE.read_text(encoding="utf-8") == manual_page(), f"Run: {regenerate}"
