import duckdb
import pytest

from recsys_dagster.onboarding.simulation.tv import write_tv
from tests.services import LAST_DAY, TINY


@pytest.fixture(scope="module")
def count(tmp_path_factory):
    folder = write_tv(TINY, tmp_path_factory.mktemp("tv")).parent
    db = duckdb.connect()
    db.execute("set timezone = 'UTC'")
    for name in ("views", "catalogue", "rights", "profiles"):
        db.execute(f"create table {name} as from '{folder}/{name}.csv'")
    db.execute("""
        create view plays as from views join catalogue using (item_id) left join profiles using (profile_id);
        create macro years(code) as
            map {'G': 0, 'TV-Y': 0, 'TV-Y7': 7, 'PG-13': 13, 'TV-14': 14, 'R': 17, 'TV-MA': 17}[code]""")
    return lambda rows: db.execute(f"select count(*) from (select 1 {rows})").fetchall()[0][0]


@pytest.mark.parametrize(
    "rows",
    [
        "from views where play_type = 'trailer'",
        "from views where is_test_account",
        "from views anti join profiles using (profile_id)",
        "from catalogue where show_id is null and season_number is null",
        "from catalogue where genres like '%, %'",
        "from catalogue where maturity_rating is null",
        "from catalogue where not is_active and season_number = 1 and episode_number = 1",
        "from catalogue group by show_id having arg_min(season_number, item_id) > 1",
        "from rights where region is null",
        f"from rights where available_until < '{LAST_DAY}'",
        f"from rights where available_from > '{LAST_DAY}'",
        "from rights group by item_id having count(distinct available_from) > 1",
        "from profiles where region is null",
        "from profiles where max_rating is null",
        "from profiles where max_rating = 'TV-Y7'",
    ],
)
def test_the_export_holds_the_hard_cases(count, rows):
    assert count(rows) > 0


@pytest.mark.parametrize(
    "rows",
    [
        "from plays where not is_active or years(maturity_rating) > years(max_rating)",
        """from plays p where region is not null and not exists (
            from rights r where r.item_id = p.item_id and coalesce(r.region, p.region) = p.region
            and viewed_at >= available_from and coalesce(viewed_at < available_until, true))""",
        """from (select profile_id, show_id, season_number, episode_number, min(viewed_at) as first_seen
                from plays where play_type = 'full' and show_id is not null group by all)
            qualify first_seen < lag(first_seen) over (
                partition by profile_id, show_id order by season_number, episode_number)""",
    ],
)
def test_viewers_watch_only_what_they_may_and_in_order(count, rows):
    assert count(rows) == 0


def test_regions_differ_in_what_is_popular_among_titles_licensed_everywhere(count):
    favourites = """select region, mode(title) as title from plays
        where region is not null and item_id in (select item_id from rights where region is null) group by all"""
    assert count(f"from ({favourites}) group by title") > 1


def test_the_log_is_about_as_long_as_asked(count):
    assert 0.75 < count("from views") / TINY.views < 1.25
