"""`recsys init` maps a column that looks like a rule, or asks about it. It never puts one in a card."""

import pytest

from recsys_dagster.onboarding.simulation.tv import write_tv
from recsys_dagster.project import load_project
from tests import services
from tests.onboarding.conftest import ITEMS, item, user

RATINGS = ["TV-Y", "PG-13", "TV-MA", "NR"]


def test_the_simulated_tv_service_needs_no_edit(export):
    written = write_tv(services.TINY, export.folder).rename(export.folder / "written.toml")
    assert export.init().exit_code == 0
    ours, theirs = load_project(export.file), load_project(written)
    for name in ("views", "items", "rights", "users"):
        worded = {"exclude": {"card", "where", "eligible_if"}}
        assert getattr(ours, name).model_dump(**worded) == getattr(theirs, name).model_dump(**worded)
    assert {*ours.items.card} == {*theirs.items.card}
    counts = [export.check()]
    written.replace(export.file)
    counts.append(export.check())
    assert (
        len(
            {
                tuple(line for line in one.splitlines() if "rows read" in line or "Eligible" in line)
                for one in counts
            }
        )
        == 1
    )


def test_every_sign_that_an_item_is_gone_counts(export):
    def marked(place, mark, usual):
        return lambda n: mark if n == place else usual

    export.views()
    export.items(
        expired=marked(0, "true", "false"),
        Published=marked(1, -1, 1),
        phase=marked(2, "Draft", "Live"),
        deleted_at=marked(7, "2024-01-01", ""),
        stock=marked(3, 0, 7),
        type=marked(4, "trailer", "film"),
        is_adult=marked(5, 1, 0),
        status=["Ended", "Returning Series", "Canceled"],
        license_end=marked(6, "2020-01-01", "N/A"),
    )
    assert export.propose()["items"]["card"] == ["type", "status"]
    assert f"Eligible items: {ITEMS - 8}." in export.check()


@pytest.mark.parametrize(
    ("items", "users", "min_age", "age"),
    [
        ({"x": RATINGS, "rating": [7.5, 3]}, {"age": ["18-24", "35-44"]}, "x", "age"),
        (
            {"rating": [0, 12, 16]},
            {"age": [40], "max_rating": ["PG", "R"], "is_kids": [1, 0]},
            "rating",
            "max_rating",
        ),
        ({"rating": [1, 3, 5, 10], "size": ["S", "M", "L"]}, {"age": ["18-24"]}, None, None),
        ({"rating": ["U", 12, 15, 15, 18, 18]}, {"limit": ["12+", "18+"]}, "rating", "limit"),
        ({"is_adult": [1, 0]}, {"age": [9, 40]}, "is_adult", "age"),
        ({"is_adult": [1, 0]}, {"age": [1, 40]}, None, None),
        ({"for_kids": [1, 0]}, {"is_kids": ["true", "false"]}, "for_kids", "is_kids"),
    ],
)
def test_ages_are_mapped_where_they_bind(export, items, users, min_age, age):
    export.views()
    export.items(**items)
    export.users(**users)
    keys = export.propose()
    assert (keys["items"].get("min_age"), keys["users"].get("age")) == (min_age, age)
    assert min_age not in keys["items"].get("card", [])


def test_rated_titles_without_ages_are_explained(export):
    export.views()
    export.items(certificate=RATINGS)
    result = export.init()
    assert result.exit_code == 0
    assert "EVERYONE gets only unrestricted titles. To change that" in result.output


def test_a_title_s_regions_are_a_rule_and_its_country_is_not(export):
    export.views()
    export.items(country=["US", "GB"], territories=["US,GB", "NA", "WW"], show_id=item)
    export.users(country=["US", "NA"])
    keys = export.propose()
    assert (keys["items"]["region"], keys["users"]["region"]) == ("territories", "country")
    assert (keys["items"]["card"], keys["items"]["null_values"]) == (["country"], ["WW"])
    assert "series" not in keys["items"]


@pytest.mark.parametrize(
    ("items", "users", "column"),
    [
        ({"maturity": ["Little ones", "Grown-ups"]}, None, "maturity"),
        ({"rating": RATINGS}, {"is_kids": ["true", "false"]}, "is_kids"),
        ({"rating": RATINGS}, {"age": [40], "is_kids": [1, 0]}, "is_kids"),
        ({}, {"max_rating": ["PG", "R"]}, "max_rating"),
        ({"status": ["A", "B"]}, None, "status"),
        ({"is_live": [1, 0, 0, 0, 0]}, None, "is_live"),
        ({"region": ["US", "GB"]}, None, "region"),
        ({"series": ["Dune Books", "Moon Books"]}, None, "series"),
    ],
)
def test_a_rule_that_cannot_be_mapped_is_asked_about(export, items, users, column):
    export.views()
    export.items(**items)
    if users:
        export.users(**users)
    question, commands = export.question()
    assert column in question.splitlines()[0]
    assert export.run(commands[-1]).exit_code == 0


def test_a_rule_in_a_file_without_a_role_is_asked_about(export):
    export.views()
    export.items()
    export.write("board.csv", ITEMS, {"item_id": item, "certificate": RATINGS})
    assert "certificate in board.csv" in export.question()[0]


def test_cards_hold_nothing_private(export):
    export.views()
    export.items(
        mood=["calm", "tense"],
        synopsis=lambda n: "A heist of $5 million." if n == 3 else "A quiet year.",
        **{"Private Notes": ["lent out"], "updatedBy": ["Ann Lee"]},
        a=lambda n: "ask ann@x.test" if n == 3 else "nobody",
        b=["call +44 20 7946 0958"],
        c=lambda n: f"liked by {user(n)}",
        d=["/mnt/masters/the road"],
        e=["USD 40,000 a year"],
    )
    assert export.propose()["items"]["card"] == ["mood", "synopsis"]


def test_profiles_hold_nothing_private(export):
    export.items()
    export.users(
        interests=["rail travel", "chess"], surname=["Lee"], reach=["ann@x.test"], staff_note=["rude"]
    )
    assert export.propose()["users"]["profile"] == ["interests"]


@pytest.mark.parametrize(
    ("genres", "separator"), [(["Drama, Crime", "Crime"], ","), (["Health, Mind & Body", "Crime"], None)]
)
def test_lists_get_a_separator_and_names_with_a_comma_do_not(export, genres, separator):
    export.items(
        genres=genres,
        cast=["Ann Lee, Bo Ray, Jr.", "Cy Moss"],
        author=["Austen, Jane", "Le Guin, Ursula K.", "Eliot, George, 1819-1880"],
        writers=["Austen, Jane; Eliot, George", "Austen, Jane"],
    )
    wanted = {"cast": ",", "writers": ";"} | ({"genres": separator} if separator else {})
    assert export.propose()["items"]["separators"] == wanted
