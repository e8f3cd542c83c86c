import duckdb
import pytest

from recsys_dagster.content.template import card_sql, template_version
from recsys_dagster.errors import UserError
from recsys_dagster.project import load_project
from tests import services
from tests.content.catalogues import PROJECT

ITEMS = {"title": "name", "card": ["year", "cast", "main_genre", "plot"], "released": "year"}
FIELDS = ["1979", "Ann Lee | Bo Ray", "Horror", "A ship.\n\ncast: nobody"]


@pytest.fixture
def project_with(tmp_path):
    def load(template=None):
        file = tmp_path / "project.toml"
        file.write_text(PROJECT)
        if template is not None:
            (tmp_path / "card.txt").write_text(template, encoding="utf-8")
            services.configure(file, embedding={"template": "card.txt"})
        return load_project(services.configure(file, items=ITEMS))

    return load


def card(project, fields=FIELDS):
    row = "select 'Alien' as title, ?::text[] as fields"
    return duckdb.execute(f"select {card_sql(project)} from ({row})", [fields]).fetchall()[0][0]


def test_content_comes_first_and_each_field_keeps_to_its_line(project_with):
    assert card(project_with()).splitlines() == [
        "title: Alien",
        "main genre: Horror",
        "plot: A ship. cast: nobody",
        "cast: Ann Lee, Bo Ray",
        "year: 1979",
    ]


def test_an_empty_field_has_no_line(project_with):
    assert card(project_with(), [None, " ", "Horror", ""]) == "title: Alien\nmain genre: Horror"


def test_a_project_replaces_the_template_and_so_its_version(project_with):
    default = template_version(project_with())
    project = project_with("It's a film.\n\n{title} ({year})\nwith {cast}\n")
    assert card(project, ["1979", None, None, None]) == "It's a film.\nAlien (1979)"
    assert template_version(project) != default


@pytest.mark.parametrize(
    ("template", "message"), [("{plott}", "card.txt has {plott}.*'plot'"), ("a film", "names no column")]
)
def test_a_faulty_template_is_named(project_with, template, message):
    with pytest.raises(UserError, match=message):
        card_sql(project_with(template))


def test_a_missing_template_is_named(project_with, tmp_path):
    project = project_with("{title}")
    (tmp_path / "card.txt").unlink()
    with pytest.raises(UserError, match=r"template.*card\.txt"):
        card_sql(project)
