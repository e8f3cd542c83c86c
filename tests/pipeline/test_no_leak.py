"""Nothing dated after the cutoff reaches a list, a score or a reason."""

import shutil
from datetime import timedelta

import pytest

from recsys_dagster.store import recipe
from recsys_dagster.store.table import attach
from tests import services
from tests.pipeline.files import built_page, copy_project, dumps_after, rewrite, whole_page
from tests.services import CUTOFF


def logs(folder):
    """Yield each log file with its time and item columns."""
    yield from ((file, "viewed_at", "item_id") for file in folder.glob("views.parquet"))
    yield from ((file, "shown_at", "series_id") for file in folder.glob("impressions.parquet"))
    yield from ((file, "last_viewing_date", "series_id") for file in folder.glob("unique_viewed_series/*/*"))


def delete_the_future(folder, cutoff):
    for file, time, _ in logs(folder):
        rewrite(file, f"from source where {time}::date <= '{cutoff}'")
    for file in dumps_after(folder / "item_information_table", cutoff):
        shutil.rmtree(file.parent)
    for file in folder.glob("items.parquet"):
        rewrite(file, f"from source where released_at <= date '{cutoff}' + 1")


def scramble_the_future(folder, cutoff):
    """Deal later rows' items out again, and renew, blacklist, withdraw and reword in later dumps."""
    for file, time, item in logs(folder):
        later = f"{time}::date > '{cutoff}'"
        another = f"first({item}) over (order by hash(source) rows 3 preceding)"
        scrambled = f"select * replace ({another} as {item}) from source where {later}"
        rewrite(file, f"from source where not {later} union all {scrambled}")
    for file in dumps_after(folder / "item_information_table", cutoff):
        revised = """
            publish_end_at + interval 1 year as publish_end_at, random() < 0.3 as is_blacklist,
            reverse(description) as description, 'Horror' as genre, 18 - age_rating as age_rating,
            list_reverse(avg_mood_tag) as avg_mood_tag, writers as casts"""
        rewrite(file, f"select * replace ({revised}) from source where random() < 0.9")


def lists_after(change, project_file, folder, cutoff=CUTOFF):
    changed = copy_project(project_file, folder)
    change(folder, cutoff)
    return built_page(changed, cutoff)


@pytest.mark.parametrize("change", [delete_the_future, scramble_the_future])
def test_with_text_rights_and_impressions(built, tmp_path, change):
    assert services.rows(built, "select count(*) > 0 from ranker where gain > 0") == [(True,)]
    assert lists_after(change, built.project.file, tmp_path / "changed") == whole_page(built)


def test_with_later_ratings_dislikes_and_repeats(habits, tmp_path):
    def react_later(folder, cutoff):
        """Everyone rates, dislikes or views again each of their titles, just after the cutoff."""
        reactions = f"""
            date '{cutoff}' + interval 24 hours as viewed_at,
            [5, 1, null, null][1 + (hash(user_id, item_id) % 4)::int] as rating,
            ['play', 'play', 'dislike', 'play'][1 + (hash(user_id, item_id) % 4)::int] as action,
            1 as watched_share"""
        past = f"from source where viewed_at::date <= '{cutoff}'"
        rewrite(folder / "views.parquet", f"{past} union all select * replace ({reactions}) {past}")

    assert lists_after(react_later, habits.project.file, tmp_path / "changed") == whole_page(habits)


@pytest.mark.parametrize(
    ("simulate", "seed", "change"),
    [
        (services.event_log, 4, delete_the_future),
        (services.event_log, 5, scramble_the_future),
    ],
)
def test_other_seeds_and_cutoffs(tmp_path, simulate, seed, change):
    project_file, cutoff = simulate(tmp_path / "whole", seed=seed), CUTOFF - timedelta(days=7 + seed)
    kinds = [
        "for_you",
        "because_you_viewed",
        "genre",
        "new",
        *["leaving_soon"] * (simulate is services.warehouse),
    ]
    shelves = [{"name": kind, "kind": kind, "size": 4, "where": "genre != 'Horror'"} for kind in kinds]
    services.configure(project_file, shelves=shelves)
    assert lists_after(change, project_file, tmp_path / "changed", cutoff) == built_page(project_file, cutoff)


@pytest.mark.parametrize(
    ("source", "misdated", "change"),
    [
        ("views", "known_on - 1 as known_on, viewed_at - interval 1 day as viewed_at", delete_the_future),
        ("catalog", "known_on - 7 as known_on, dated - 7 as dated", scramble_the_future),
    ],
    ids=["views a day early", "dumps a week early"],
)
def test_a_planted_leak_is_caught(tmp_path, monkeypatch, source, misdated, change):
    """No check inside the pipeline can see these: every row that it reads seems old enough."""

    def leaky_attach(db, store, asset, cutoff):
        table = attach(db, store, asset, cutoff)
        if asset == source:
            rows = f"select * replace ({misdated}) from {source}_file.{source}"
            db.execute(f"create or replace temp view {source} as from ({rows}) where known_on <= '{cutoff}'")
        return table

    monkeypatch.setattr(recipe, "attach", leaky_attach)
    project_file, cutoff = (
        services.warehouse(tmp_path / "whole", days=14, views=1500),
        services.TINY.date_of(6),
    )
    assert lists_after(change, project_file, tmp_path / "changed", cutoff) != built_page(project_file, cutoff)
