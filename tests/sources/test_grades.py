"""Ratings, watch time and actions: how they are read, graded and archived."""

import pytest

from recsys_dagster.sources.archive import versions
from recsys_dagster.sources.grades import define_graded_views
from recsys_dagster.store.reading import open_cutoff
from tests.services import CUTOFF

RATED = {"rating": "stars", "rating_grades": [3, 4, 5]}
ACTED = {"action": "did", "actions": {"play": 0, "like": 3, "dislike": -1}}


def write(site, columns, *rows):
    """Each row is a view of its own item, on one day."""
    lines = [f"u,i{place:02},2024-01-10,{row}" for place, row in enumerate(rows)]
    site.write("views.csv", "\n".join([f"user,item,time,{columns}", *lines, ""]))


def grades(site):
    site.read()
    project = site.workspace.project
    db, _ = open_cutoff(project, site.workspace.store, CUTOFF)
    with db:
        define_graded_views(db, project)
        return [
            grade
            for (grade,) in db.execute(
                "select grade from graded_views order by item_id, viewed_at"
            ).fetchall()
        ]


def catalogue(site, *lengths):
    site.write(
        "items.csv", "\n".join(["item,length", *(f"i{n:02},{one}" for n, one in enumerate(lengths)), ""])
    )
    site.configure(items={"path": "items.csv", "key": "item", "duration": "length"})


def test_a_dislike_wins_then_the_highest_and_a_bare_row_is_a_view(site):
    rows = {
        ",,": 1, "2.5,,": -1, "3,,": 1, '"4,5",,': 2, "5,0.1,": 3, ",0.249,": 0, ",25%,": 1, ",0.9,play": 2,
        ",,play": 0, "5,1,dislike": -1, "1,1,like": -1, ",0.01,like": 3, "NULL,1.7,": 2,
    }  # fmt: skip
    write(site, "stars,share,did", *rows)
    site.configure(views=RATED | ACTED | {"watched": "share"})
    assert grades(site) == list(rows.values())


def test_a_single_precision_share_reaches_its_grade(site):
    site.parquet(
        "views.csv.parquet", "select 'u' as user, 'i' as item, date '2024-01-10' as time, 0.9::float as share"
    )
    site.configure(views={"path": "*.parquet", "watched": "share"})
    assert grades(site) == [2]


@pytest.mark.parametrize(
    ("lengths", "keys"), [((120, 120, 600, ""), {}), ((2, 2, 10, 0), {"watched_per_duration": 60})]
)
def test_a_time_is_a_share_of_the_duration(site, lengths, keys):
    write(site, "seconds", 30, 108, 108, 5)
    catalogue(site, *lengths)
    site.configure(views={"watched": "seconds"} | keys)
    assert grades(site) == [1, 2, 0, 1]


def test_a_later_duration_changes_no_earlier_grade(site):
    write(site, "seconds", 50)
    site.write("items.csv", "item,length,dump\ni00,100,2024-01-01\ni00,900,2024-01-11\n")
    site.configure(views={"watched": "seconds"})
    site.configure(items={"path": "items.csv", "key": "item", "duration": "length", "snapshot": "dump"})
    assert grades(site) == [1]


@pytest.mark.parametrize(
    ("values", "lengths", "keys", "cause"),
    [
        (["like", "share", "share", "Like"], (), ACTED, "no grade for 'share' (2 rows), 'Like' (1 row)"),
        (["4 stars"] * 5, (), RATED, "rating: most of its values cannot be read: 5 rows"),
        ([10, 55, 100], (90, 90, 90), {"watched": "did"}, "watched_grades = [25, 90]"),
        ([30, 600], (), {"watched": "did"}, "goes up to 600, so it is not a share"),
        ([600, 5000], (90, 90), {"watched": "did"}, "Set watched_per_duration"),
    ],
)
def test_what_would_be_graded_wrongly_stops_the_run(site, values, lengths, keys, cause):
    write(site, "stars" if "rating" in keys else "did", *values)
    if lengths:
        catalogue(site, *lengths)
    site.configure(views=keys)
    assert cause in site.refusal()


@pytest.mark.parametrize("time", [{}, {"time": None, "last_time": "time"}], ids=["events", "last views"])
def test_grades_reach_archived_rows_and_a_new_scale_adds_no_version(site, time):
    def archived():
        return len(versions(site.workspace.store, "views"))

    write(site, "share", 0.1, 0.95)
    site.configure(views=time)
    assert grades(site) == [1, 1]
    site.configure(views={"watched": "share"})
    assert (grades(site), archived()) == ([0, 2], 2)
    site.configure(views={"watched_grades": [0.05]})
    assert (grades(site), archived()) == ([1, 1], 2)
    write(site, "share", 0.01, 0.95)
    assert (grades(site), archived()) == ([0, 1], 3)
    site.configure(views={"watched": None, "watched_grades": None})
    assert (grades(site), archived()) == ([1, 1], 3)
